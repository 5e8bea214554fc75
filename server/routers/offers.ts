import { z } from "zod";
import { reviewOffers, searchWithEstimates } from "../market/appraise";
import { MAX_FILTER_LENGTH } from "../market/filter";
import { MAX_OFFERS_AT_ONCE } from "../market/limits";
import { bid, diskGb, plainText, rate, workloadName } from "../workloads/schema";
import { vastNumber } from "./inputs";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

const search = z
  .object({
    filter: plainText(MAX_FILTER_LENGTH).optional(),
    workload: workloadName.optional(),
    diskGb: diskGb.optional(),
    interruptible: z.boolean().optional(),
    fresh: z.boolean().optional(),
  })
  .prefault({});

const review = z.object({
  offerIds: z.array(vastNumber).min(1).max(MAX_OFFERS_AT_ONCE),
  workload: workloadName,
  diskGb: diskGb.optional(),
  minRate: rate.optional(),
  interruptible: z.boolean().default(false),
  bid: bid.optional(),
});

export const offersRouter = router({
  search: viewerProcedure
    .input(search)
    .query(async ({ ctx, input }) => ({ offers: await searchWithEstimates(ctx.services, input) })),
  review: operatorProcedure.input(review).query(({ ctx, input }) => reviewOffers(ctx.services, input)),
});
