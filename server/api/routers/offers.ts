import { z } from "zod";
import { anyBudgetBlock } from "../../core/fleet/money-gate";
import { reviewOffers, searchWithEstimates } from "../../core/market/appraise";
import { bestOffers } from "../../core/market/best";
import { MAX_OFFERS_AT_ONCE } from "../../core/market/limits";
import { bid, diskGb, rate, workloadName } from "../../core/workloads/schema";
import { plainText, vastNumber } from "../../lib/inputs";
import { SEARCH_LIMIT } from "../../vast/client";
import { MAX_FILTER_LENGTH } from "../../vast/filter/parse";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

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

export const offersRouter = router({
  search: viewerProcedure.input(search).query(({ ctx, input }) => searchWithEstimates(ctx.services, input)),
  best: viewerProcedure.input(best).query(({ ctx, input }) => bestOffers(ctx.services, input)),
  review: operatorProcedure.input(review).query(async ({ ctx, input }) => ({
    offers: await reviewOffers(ctx.services, input),
    overBudget: await anyBudgetBlock(ctx.services, input.workload),
  })),
});
