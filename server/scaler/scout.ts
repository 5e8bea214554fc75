import { HOUR, later, MINUTE, SECOND } from "../clock";
import { RowsSpent, readAllowance } from "../market/allowance";
import { filterHints } from "../market/filter-hints";
import { resolveSearch, USUAL_LIMIT } from "../market/offers";
import { readSearch, saveSearch, searchKey } from "../market/stored";
import { within } from "../market/strata";
import { Survey } from "../market/survey";
import type { Services } from "../services";
import type { Offer } from "../vast/types";
import { appetiteOf } from "./appetite";
import { isDependable } from "./capacity";
import { deliberate } from "./plan";
import type { PlanInput } from "./plan-types";
import type { Situation } from "./situation";

/** The wait before a survey is repeated for the same need grows from this, up to what the last one cost. */
const FIRST_REPEAT_MS = 30 * SECOND;
const REPEAT_GROWTH = 4;
const REST_MS = { perLook: 30 * SECOND, perRow: 20 * SECOND };
/** A fleet that lacks nothing looks for bargains only now and then. */
const BARGAIN_HUNT_MS = { least: 5 * MINUTE, most: HOUR, perRest: 3 };

/** Keeps the offers that one workload plans from, and searches only when a decision needs it. */
export function createScout(services: Services) {
  const { clock, config } = services;
  let current: { terms: string; survey: Survey } | undefined;
  let last = { need: "", repeats: 0, repeatAt: new Date(0), huntAt: new Date(0) };
  const scout = {
    offers: [] as Offer[],
    /** Why the offers may be too few. */
    remarks: [] as string[],
    refresh,
  };
  const rowsUsed = async () => (await readAllowance(services, config.searchRows)).rowsUsed;

  /** Throws if Vast cannot be searched for any other reason than the quota. */
  async function refresh(situation: Situation, inputFor: (offers: Offer[]) => PlanInput): Promise<void> {
    const { workload, policy } = situation;
    const terms = JSON.stringify([workload.filter, workload.diskGb, workload.bid]);
    if (current?.terms !== terms) {
      current = { terms, survey: new Survey(services) };
      last = { need: "", repeats: 0, repeatAt: new Date(0), huntAt: new Date(0) };
      scout.offers = [];
    }

    const { openings } = deliberate(inputFor(scout.offers));
    if (openings.length === 0) return;
    const short = openings.some((opening) => opening.fillsGap);
    const aboutToRent = policy.mode === "auto" && openings.some(({ takers }) => takers.length > 0);
    const fleet = situation.workers.filter(isDependable).map(({ id, rateSource }) => [id, rateSource === "guess"]);
    const need = JSON.stringify([policy, situation.need, fleet, short || aboutToRent]);
    const repeated = need === last.need;
    const dueAt = short || aboutToRent ? repeated && last.repeatAt : last.huntAt;
    if (dueAt && clock.now() < dueAt) return;

    const { survey } = current;
    const before = { looks: survey.looks, rows: await rowsUsed() };
    await explore(survey, situation, inputFor, short);
    const rows = (await rowsUsed()) - before.rows;
    const restMs = Math.max(FIRST_REPEAT_MS, (survey.looks - before.looks) * REST_MS.perLook, rows * REST_MS.perRow);
    const repeats = repeated ? last.repeats + 1 : 0;
    const { least, most, perRest } = BARGAIN_HUNT_MS;
    last = {
      need,
      repeats,
      repeatAt: later(clock.now(), Math.min(restMs, FIRST_REPEAT_MS * REPEAT_GROWTH ** repeats)),
      huntAt: later(clock.now(), survey.found.complete ? least : Math.min(most, Math.max(least, perRest * restMs))),
    };
  }

  async function explore(
    survey: Survey,
    situation: Situation,
    inputFor: (offers: Offer[]) => PlanInput,
    short: boolean,
  ) {
    const { workload, estimator } = situation;
    const { query: filter, pricing } = await resolveSearch(services, { workload: workload.name });
    const query = workload.bid === null ? filter : within(filter, { min_bid: { lte: workload.bid } });
    const key = searchKey(`scaler of ${workload.name}`, query, pricing);
    const purpose = short ? "replacements" : "bargains";
    const judge = (offers: Offer[]) => appetiteOf(inputFor(offers), situation);
    let spent: RowsSpent | undefined;
    try {
      await survey.run({ query, pricing, purpose, estimator, judge }, await readSearch(services, key, pricing));
    } catch (error) {
      if (!(error instanceof RowsSpent)) throw error;
      spent = error;
    }
    const { found } = survey;
    await saveSearch(services, key, found);

    // What an operator saw may be all that is left to rent from.
    const seen = spent && (await readSearch(services, searchKey(`cheapest ${USUAL_LIMIT}`, filter, pricing), pricing));
    const quotes = [...(seen?.quotes ?? []), ...found.quotes];
    scout.offers = [...new Map(quotes.map(({ offer }) => [offer.id, offer])).values()];
    scout.remarks = spent && short ? [`${spent.message}.`] : quotes.length === 0 ? filterHints(workload.filter) : [];
  }

  return scout;
}
