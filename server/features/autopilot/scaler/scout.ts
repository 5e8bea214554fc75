import { cheapestKey } from "../../../core/market/offers";
import { type Found, searchKey } from "../../../core/market/stored";
import { Survey, type Surveying } from "../../../core/market/survey";
import { queryOf } from "../../../core/workloads/query";
import { HOUR, later, MINUTE, msBetween, SECOND } from "../../../lib/clock";
import { Refusal } from "../../../lib/errors";
import type { Plan } from "../../../store/shapes/plans";
import type { Pricing } from "../../../vast/client";
import { isVastError } from "../../../vast/errors";
import { filterHints } from "../../../vast/filter/hints";
import { within } from "../../../vast/filter/match";
import type { Offer } from "../../../vast/types";
import { appetiteOf } from "./appetite";
import { isDependable } from "./capacity";
import { deliberate, plan } from "./plan";
import type { PlanInput } from "./plan-types";
import type { Outlook } from "./situation";

/** The wait before a survey is repeated for the same need grows from this, up to what the last one cost. */
const FIRST_REPEAT_MS = 30 * SECOND;
const REPEAT_GROWTH = 4;
const REST_MS = { perLook: 30 * SECOND, perRow: 20 * SECOND, most: HOUR };
/** A fleet that lacks nothing looks for bargains only now and then. */
const BARGAIN_HUNT = { leastMs: 5 * MINUTE, rests: 3 };
/** A survey pauses this often, so that it holds up no drain and notices a new need. */
const SLICE_MS = 5 * SECOND;
/** The longest that a short fleet waits for the best offer. Half a survey can cost twice as much a unit, for days. */
const PATIENCE_MS = 15 * MINUTE;

const SEARCHING = "Searching Vast for the best offers, which can take a few minutes.";

export interface Scouting extends Surveying {
  redact(text: string): string;
  /** Where finds outlive a restart. */
  searches: {
    read(key: string, pricing: Pricing): Promise<Found | undefined>;
    save(key: string, found: Found): Promise<void>;
  };
}

type InputFor = (offers: Offer[]) => PlanInput;

/** What a survey is for. */
interface Errand {
  need: string;
  /** The fleet lacks a worker. */
  short: boolean;
  /** It is short, or is about to make a swap. */
  pressing: boolean;
}

/** Keeps the offers that one workload plans from, and searches only when a decision needs it. One serves one filter. */
export class Scout {
  private offers: Offer[] = [];
  private whyNoOffers: string | undefined;
  private readonly survey: Survey;
  private failed = false;
  private last: (Errand & { repeats: number; repeatAt: Date; huntAt: Date }) | undefined;
  private active: (Errand & { since: Date; holds: boolean; advance(): Promise<boolean> }) | undefined;

  constructor(private readonly services: Scouting) {
    this.survey = new Survey(services);
  }

  /** A better offer may be about to be found, so rentals should wait. */
  get isSearching(): boolean {
    if (!this.active?.holds) return false;
    return !this.active.short || msBetween(this.active.since, this.services.clock.now()) < PATIENCE_MS;
  }

  /** The plan for the offers known now. `blocked` says why nothing may be rented. */
  plan(inputFor: InputFor, blocked: string | null): Plan {
    const rentalsBlocked = blocked ?? (this.isSearching ? SEARCHING : null);
    const planned = plan({ ...inputFor(this.offers), rentalsBlocked, whyNoOffers: this.whyNoOffers });
    // While part of the market is unread, one at a time, so that each rental gets another try at the search.
    const firstRental = planned.actions.findIndex(({ kind }) => kind === "rent");
    if ((this.failed || this.active?.holds) && firstRental >= 0) planned.actions.splice(firstRental + 1);
    return planned;
  }

  async refresh(situation: Outlook, inputFor: InputFor): Promise<void> {
    const now = this.services.clock.now();
    const { policy, workers } = situation;
    const { openings } = deliberate(inputFor(this.offers));
    const short = openings.some((opening) => opening.fillsGap);
    const auto = policy.mode === "auto";
    const fleet = workers.filter(isDependable).map(({ id, rateSource }) => [id, rateSource === "guess"]);
    const errand = {
      // What a queue of tasks asks for moves with every task, and is no reason to search again.
      need: JSON.stringify([policy, situation.backlog ? null : situation.need, fleet, short]),
      short,
      pressing: short || (auto && openings.some(({ takers }) => takers.length > 0)),
    };
    const { last } = this;
    const repeated = errand.need === last?.need && (last.pressing || !errand.pressing);

    if (openings.length === 0) this.active = undefined;
    else if (this.active?.need !== errand.need) {
      const dueAt = errand.pressing ? repeated && last.repeatAt : last?.huntAt;
      if (!this.active && dueAt && now < dueAt) return;
      // A fleet that keeps changing must not be kept waiting for ever.
      const since = this.active?.short ? this.active.since : now;
      // Suggestions that stand are not withdrawn for a second look.
      const holds = auto || !repeated;
      this.active = { ...errand, since, holds, advance: await this.begin(situation, inputFor, short) };
    }
    if (await this.active?.advance()) this.rest(errand, repeated && last ? last.repeats + 1 : 0);
  }

  private rest(errand: Errand, repeats: number): void {
    const { spent, found } = this.survey;
    const { perLook, perRow, most } = REST_MS;
    const restMs = Math.max(FIRST_REPEAT_MS, spent.looks * perLook, spent.rows * perRow);
    const huntMs = Math.max(BARGAIN_HUNT.leastMs, found.complete ? 0 : BARGAIN_HUNT.rests * restMs);
    const repeatAt = later(found.at, Math.min(most, restMs, FIRST_REPEAT_MS * REPEAT_GROWTH ** repeats));
    this.last = { ...errand, repeats, repeatAt, huntAt: later(found.at, Math.min(most, huntMs)) };
    this.active = undefined;
    Object.assign(spent, { looks: 0, rows: 0 });
  }

  /** Gives a function that takes the survey one slice further, and says whether it has ended. */
  private async begin(situation: Outlook, inputFor: InputFor, short: boolean) {
    const { services, survey } = this;
    const { workload, estimator } = situation;
    const filter = queryOf(workload.filter);
    const pricing = { diskGb: workload.diskGb, interruptible: workload.bid !== null };
    const query = workload.bid === null ? filter : within(filter, { min_bid: { lte: workload.bid } });
    const key = searchKey(`scaler of ${workload.name}`, query, pricing);
    const purpose = short ? "replacements" : "bargains";
    const judge = (offers: Offer[]) => appetiteOf(inputFor(offers), situation);
    const steps = survey.steps(
      { query, pricing, purpose, estimator, judge },
      await services.searches.read(key, pricing),
    );

    return async (): Promise<boolean> => {
      const pauseAt = later(services.clock.now(), SLICE_MS);
      let ended = false;
      let failure: Error | undefined;
      try {
        while (!ended && services.clock.now() < pauseAt) ended = (await steps.next()).done === true;
      } catch (error) {
        if (!(error instanceof Refusal || isVastError(error))) throw error;
        failure = error;
      }
      const { found } = survey;
      await services.searches.save(key, found);

      // What an operator saw may be all that there is to rent from.
      const operators = cheapestKey(filter, pricing);
      const quotes = [
        ...((failure && (await services.searches.read(operators, pricing)))?.quotes ?? []),
        ...found.quotes,
      ];
      this.offers = [...new Map(quotes.map(({ offer }) => [offer.id, offer])).values()];
      const hints = quotes.length === 0 ? filterHints(workload.filter) : [];
      if (failure) this.whyNoOffers = services.redact(`Offers cannot be searched: ${failure.message}.`);
      else
        this.whyNoOffers = hints.length > 0 ? `No offer matches the workload's filter. ${hints.join(" ")}` : undefined;
      this.failed = failure !== undefined;
      return ended || this.failed;
    };
  }
}
