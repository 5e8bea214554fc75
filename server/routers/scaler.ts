import { z } from "zod";
import { HISTORY_HOURS, readDecisions, readHistory } from "../scaler/history";
import { configureScaler, listModes } from "../scaler/policy";
import { policySchema } from "../scaler/policy-schema";
import { scalerStatus } from "../scaler/status";
import { approveSuggestion, rejectSuggestion } from "../scaler/suggestions";
import { workloadName } from "../workloads/schema";
import { getWorkload } from "../workloads/workloads";
import { rowId } from "./inputs";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

const workloadQuery = viewerProcedure
  .input(z.object({ workload: workloadName }))
  .use(async ({ ctx, input, next }) => next({ ctx: { workload: await getWorkload(ctx.services.db, input.workload) } }));
const suggestionMutation = operatorProcedure.input(z.object({ id: rowId }));

export const scalerRouter = router({
  list: viewerProcedure.query(({ ctx }) => listModes(ctx.services.db)),
  get: workloadQuery.query(({ ctx }) => scalerStatus(ctx.services, ctx.workload)),
  history: workloadQuery
    .input(z.object({ hours: z.number().positive().max(HISTORY_HOURS).default(24) }))
    .query(async ({ ctx, input }) => ({ points: await readHistory(ctx.services, ctx.workload.name, input.hours) })),
  decisions: workloadQuery
    .input(z.object({ limit: z.number().int().min(1).max(1_000).default(100) }))
    .query(async ({ ctx, input }) => ({
      events: await readDecisions(ctx.services.db, ctx.workload.name, input.limit),
    })),

  configure: operatorProcedure
    .input(policySchema.partial().extend({ workload: workloadName }))
    .mutation(({ ctx, input: { workload, ...changes } }) =>
      configureScaler(ctx.services, ctx.actor, workload, changes),
    ),
  approve: suggestionMutation.mutation(({ ctx, input }) => approveSuggestion(ctx.services, ctx.actor, input.id)),
  reject: suggestionMutation.mutation(({ ctx, input }) => rejectSuggestion(ctx.services, ctx.actor, input.id)),
});
