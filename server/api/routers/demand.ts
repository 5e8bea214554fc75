import { z } from "zod";
import { workloadName as workload } from "../../core/workloads/schema";
import { getWorkload } from "../../core/workloads/workloads";
import { configureDemand, readDemand, reportDemand } from "../../features/autopilot/demand/demand";
import { sourceSchema } from "../../features/autopilot/demand/source-schema";
import { rowId as taskCount } from "../../lib/inputs";
import { needsWholeFleet } from "../auth/scope";
import { procedureFor, router, scopedOperator, scopedViewer } from "./trpc";

const READING_FIELDS = [
  ...["queued", "running", "active", "demandQueued", "workersDead", "stale", "status"],
  ...["reportedAt", "idleSince", "starvedAt", "error"],
];

const { curioSchema, taskNames, staleSeconds } = sourceSchema.shape;
/** It also takes the settings in the shape that `get` gives them. */
const configuration = sourceSchema
  .extend({
    workload,
    staleSeconds: staleSeconds.nullable().optional(),
    curio: z.strictObject({ schema: curioSchema, taskNames }).nullish(),
  })
  .transform(({ curio, ...given }) => ({
    ...given,
    curioSchema: given.curioSchema ?? curio?.schema,
    taskNames: given.taskNames ?? curio?.taskNames,
    staleSeconds: given.staleSeconds ?? undefined,
  }));

export const demandRouter = router({
  get: scopedViewer({ workload: "workload" })
    .input(z.object({ workload }))
    .query(async ({ ctx: { services }, input }) => {
      const { name } = await getWorkload(services.db, input.workload);
      return { workload: name, ...(await readDemand(services, name)) };
    }),
  report: procedureFor(["operator", "demand"])
    .meta({ scoped: { workload: "workload" } })
    .input(z.object({ workload, queued: taskCount, running: taskCount }))
    .mutation(async ({ ctx, input }) => {
      // A `demand` token may read nothing, so the reply says nothing of the fleet.
      await reportDemand(ctx.services, input.workload, input);
      return { ok: true };
    }),
  configure: scopedOperator({ workload: "workload" })
    .meta({ readOnly: READING_FIELDS })
    .input(configuration)
    .mutation(({ ctx, input }) => {
      // The manager would call that address from its own network.
      if (ctx.scope && input.curioUrl) throw needsWholeFleet("Setting curioUrl");
      return configureDemand(ctx.services, ctx.actor, input);
    }),
});
