import { z } from "zod";
import { deploy, findDeployed, rehearseDeploy } from "../../core/fleet/deploy";
import { bid, diskGb, rate, workloadName } from "../../core/workloads/schema";
import { requestId, vastNumber } from "../../lib/inputs";
import { limitsInput } from "../../store/shapes/limits";
import { router, scopedOperator } from "./trpc";

const request = z.object({
  offerId: vastNumber,
  workload: workloadName,
  minRate: rate.optional(),
  diskGb: diskGb.optional(),
  bid: bid.nullish(),
  maxPrice: z.number().min(0).optional(),
  limits: limitsInput.optional(),
  dryRun: z.boolean().optional(),
  requestId: requestId.optional(),
});

type Reply = { id?: number; dryRun?: true } & Partial<Awaited<ReturnType<typeof rehearseDeploy>>>;

export const deployRouter = router({
  create: scopedOperator({ workload: "workload" })
    .input(request)
    .mutation(async ({ ctx: { services, actor }, input }): Promise<Reply> => {
      if (input.dryRun) return { dryRun: true, ...(await rehearseDeploy(services, actor, input)) };
      return { id: (await deploy(services, actor, input)).id };
    }),
  find: scopedOperator({ workload: "workload" })
    .input(z.object({ workload: workloadName, requestId }))
    .query(async ({ ctx, input }) => ({ id: await findDeployed(ctx.services.db, input) })),
});
