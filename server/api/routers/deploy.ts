import { z } from "zod";
import { deploy } from "../../core/fleet/deploy";
import { bid, diskGb, rate, workloadName } from "../../core/workloads/schema";
import { plainText, vastNumber } from "../../lib/inputs";
import { limitsInput } from "../../store/shapes/limits";
import { operatorProcedure, router } from "./trpc";

const request = z.object({
  offerId: vastNumber,
  workload: workloadName,
  minRate: rate.optional(),
  diskGb: diskGb.optional(),
  bid: bid.nullish(),
  maxPrice: z.number().min(0).optional(),
  limits: limitsInput.optional(),
  requestId: plainText(200).min(1).optional(),
});

export const deployRouter = router({
  create: operatorProcedure
    .input(request)
    .mutation(async ({ ctx, input }) => ({ id: (await deploy(ctx.services, ctx.actor, input)).id })),
});
