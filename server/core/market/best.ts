import { MINUTE, msBetween } from "../../lib/clock";
import type { Offer } from "../../vast/types";
import { estimatorFor } from "./appraise";
import { activeBans } from "./bans";
import type { Searching } from "./market";
import { describeOffers, type OfferSearch, resolveSearch } from "./offers";
import { searchKey } from "./stored";
import { type Appetite, Survey } from "./survey";

const BEST_OFFERS = 10;
const BEST_LIFE_MS = 2 * MINUTE;

/** The lowest costs per unit in the whole market, among hardware whose rate is known. They are seldom the cheapest. */
export async function bestOffers(services: Searching, search: Omit<OfferSearch, "limit" | "fresh">) {
  const { clock, market } = services;
  const { workload, query, pricing } = await resolveSearch(services, search);
  const estimator = await estimatorFor(services, workload);
  if (estimator.kinds.length === 0) return { offers: [], fetchedAt: clock.now().toISOString(), warnings: [] };
  const banned = await activeBans(services);

  function ranked<Known extends Offer>(offers: Known[]) {
    return offers
      .flatMap((offer) => {
        const estimate = estimator.estimate(offer);
        const sound = estimate.warnings.length === 0 && !banned.has(offer.machineId);
        return sound && estimate.costPerUnit !== null ? { offer, estimate, cost: estimate.costPerUnit } : [];
      })
      .sort((a, b) => a.cost - b.cost);
  }

  function judge(offers: Offer[]): Appetite {
    const best = ranked(offers);
    const bar = best[BEST_OFFERS - 1]?.cost ?? Number.POSITIVE_INFINITY;
    return {
      favourites: (runnersUp) => best.slice(0, BEST_OFFERS + runnersUp).map(({ offer }) => offer.id),
      ceiling(ideal) {
        const { costPerUnit, warnings } = estimator.estimate(ideal);
        return costPerUnit === null || warnings.length > 0 ? 0 : (ideal.dphTotal * bar) / costPerUnit;
      },
      lacking: false,
      anyUpTo: 0,
    };
  }

  const found = await market.share(searchKey(`best for ${workload?.name}`, query, pricing), pricing, {
    serves: (last) => msBetween(last.at, clock.now()) < BEST_LIFE_MS,
    async run(last) {
      const survey = new Survey(services);
      for await (const _step of survey.steps({ query, pricing, purpose: "people", estimator, judge }, last));
      return survey.found;
    },
  });
  const best = ranked(await describeOffers(services, found.quotes, workload?.name)).slice(0, BEST_OFFERS);
  return {
    offers: best.map(({ offer, estimate }) => ({ ...offer, estimate })),
    fetchedAt: found.at.toISOString(),
    warnings: found.warning ? [found.warning] : [],
  };
}
