import { z } from "zod";
import { workloadName as workload } from "../../core/workloads/schema";
import { getWorkload } from "../../core/workloads/workloads";
import { configureDemand, readDemand, reportDemand } from "../../features/autopilot/demand/demand";
import { sourceSchema } from "../../features/autopilot/demand/source-schema";
import { rowId as taskCount } from "../../lib/inputs";
import { operatorProcedure, procedureFor, router, viewerProcedure } from "./trpc";

export const demandRouter = router({
  get: viewerProcedure
    .input(z.object({ workload }))
    .query(async ({ ctx: { services }, input }) =>
      readDemand(services, (await getWorkload(services.db, input.workload)).name),
    ),
  report: procedureFor(["operator", "demand"])
    .input(z.object({ workload, queued: taskCount, running: taskCount }))
    .mutation(async ({ ctx, input }) => {
      // A `demand` token may read nothing, so the reply says nothing of the fleet.
      await reportDemand(ctx.services, input.workload, input);
      return { ok: true };
    }),
  configure: operatorProcedure
    .input(sourceSchema.extend({ workload }))
    .mutation(({ ctx, input }) => configureDemand(ctx.services, ctx.actor, input)),
});
