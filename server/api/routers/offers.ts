import { z } from "zod";
import { budgetRefusal } from "../../core/fleet/money-gate";
import { reviewOffers, searchWithEstimates } from "../../core/market/appraise";
import { bestOffers } from "../../core/market/best";
import { MAX_OFFERS_AT_ONCE } from "../../core/market/limits";
import type { MarketOffer } from "../../core/market/offer";
import { bid, diskGb, rate, workloadName } from "../../core/workloads/schema";
import { plainText, vastNumber } from "../../lib/inputs";
import type { Scope } from "../../store";
import { SEARCH_LIMIT } from "../../vast/client";
import { MAX_FILTER_LENGTH } from "../../vast/filter/parse";
import { wordsFor } from "../auth/scope";
import { router, scopedOperator, scopedViewer } from "./trpc";

const terms = {
  filter: plainText(MAX_FILTER_LENGTH).optional(),
  workload: workloadName.optional(),
  diskGb: diskGb.optional(),
  interruptible: z.boolean().optional(),
};
const search = z
  .object({ ...terms, limit: z.int().min(1).max(SEARCH_LIMIT).optional(), fresh: z.boolean().optional() })
  .prefault({});
const best = z.strictObject({ ...terms, workload: workloadName });

const review = z.object({
  offerIds: z.array(vastNumber).min(1).max(MAX_OFFERS_AT_ONCE),
  workload: workloadName,
  diskGb: diskGb.optional(),
  minRate: rate.optional(),
  interruptible: z.boolean().default(false),
  bid: bid.optional(),
});

/** A ban's reason may tell of another workload, and so may a rate when the search names none. */
function asSeenIn<Found extends { offers: MarketOffer[] }>(
  scope: Scope,
  found: Found,
  workload: string | undefined,
): Found {
  if (scope === null) return found;
  const offers = found.offers.map((offer) => ({
    ...offer,
    banReason: offer.badHost ? "Banned for the whole fleet" : null,
    knownRate: workload === undefined ? null : offer.knownRate,
  }));
  return { ...found, offers };
}

export const offersRouter = router({
  search: scopedViewer({ workload: "workload" })
    .input(search)
    .query(async ({ ctx, input }) =>
      asSeenIn(ctx.scope, await searchWithEstimates(ctx.services, input), input.workload),
    ),
  best: scopedViewer({ workload: "workload" })
    .input(best)
    .query(async ({ ctx, input }) => asSeenIn(ctx.scope, await bestOffers(ctx.services, input), input.workload)),
  review: scopedOperator({ workload: "workload" })
    .input(review)
    .query(async ({ ctx, input }) => {
      const offers = await reviewOffers(ctx.services, input);
      const refusal = await budgetRefusal(ctx.services, input.workload);
      return { offers, overBudget: refusal && wordsFor(ctx.person, refusal) };
    }),
});
