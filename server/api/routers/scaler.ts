import { z } from "zod";
import { workloadName } from "../../core/workloads/schema";
import { getWorkload } from "../../core/workloads/workloads";
import { HISTORY_HOURS, readDecisions, readHistory } from "../../features/autopilot/scaler/history";
import { configureScaler, listModes } from "../../features/autopilot/scaler/policy";
import { scalerStatus } from "../../features/autopilot/scaler/status";
import { approveSuggestion, rejectSuggestion } from "../../features/autopilot/scaler/suggestions";
import { byId } from "../../lib/inputs";
import { narrowed } from "../../store";
import { policySchema } from "../../store/shapes/policy";
import { router, scopedOperator, scopedViewer } from "./trpc";

const workloadQuery = scopedViewer({ workload: "workload" })
  .input(z.object({ workload: workloadName }))
  .use(async ({ ctx, input, next }) => next({ ctx: { workload: await getWorkload(ctx.services.db, input.workload) } }));
const suggestionMutation = scopedOperator({ id: "suggestion" }).input(byId);

const STATUS_FIELDS = [
  ...["unit", "demand", "need", "spareRate", "capacity", "booting"],
  ...["runningWorkers", "bootingWorkers", "dph", "plan", "suggestions"],
];

export const scalerRouter = router({
  list: scopedViewer().query(async ({ ctx }) => narrowed(await listModes(ctx.services.db), ctx.scope)),
  get: workloadQuery.query(({ ctx }) => scalerStatus(ctx.services, ctx.workload)),
  history: workloadQuery
    .input(z.object({ hours: z.number().positive().max(HISTORY_HOURS).default(24) }))
    .query(async ({ ctx, input }) => ({ points: await readHistory(ctx.services, ctx.workload.name, input.hours) })),
  decisions: workloadQuery
    .input(z.object({ limit: z.number().int().min(1).max(1_000).default(100) }))
    .query(async ({ ctx, input }) => ({
      events: await readDecisions(ctx.services.db, ctx.workload.name, input.limit, ctx.scope),
    })),

  configure: scopedOperator({ workload: "workload" })
    .meta({ readOnly: STATUS_FIELDS, laterReadOnly: ["backlog"] })
    .input(policySchema.partial().extend({ workload: workloadName }))
    .mutation(({ ctx, input: { workload, ...changes } }) =>
      configureScaler(ctx.services, ctx.actor, workload, changes),
    ),
  approve: suggestionMutation.mutation(({ ctx, input }) => approveSuggestion(ctx.services, ctx.actor, input.id)),
  reject: suggestionMutation.mutation(({ ctx, input }) => rejectSuggestion(ctx.services, ctx.actor, input.id)),
});
