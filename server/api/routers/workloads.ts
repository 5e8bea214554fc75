import { z } from "zod";
import { resumeWorkload } from "../../core/fleet/pause";
import { missingBenchmark } from "../../core/workloads/benchmark-gate";
import { revisionHistory } from "../../core/workloads/history";
import { PRESETS } from "../../core/workloads/presets";
import { renameWorkload } from "../../core/workloads/rename";
import { copyWorkload, saveWorkload } from "../../core/workloads/save";
import { workloadInput, workloadName } from "../../core/workloads/schema";
import { toWorkloadView } from "../../core/workloads/secrets";
import { deleteWorkload, getWorkload, listWorkloads } from "../../core/workloads/workloads";
import { cancelRollout, pauseRollout, resumeRollout, startRollout } from "../../features/rollouts/orders";
import { listRollouts } from "../../features/rollouts/status";
import { createEnrolmentToken, revokeEnrolmentToken } from "../../features/workers/enrolment/tokens";
import { rowId } from "../../lib/inputs";
import { versionFields } from "../../lib/versions";
import { type Actor, isInScope, narrowed, type Store } from "../../store";
import { rolloutOptions } from "../../store/shapes/rollout-options";
import { operatorProcedure, router, scopedOperator, scopedViewer } from "./trpc";

const byName = z.object({ name: workloadName });
const NAMED = { name: "workload" } as const;
const toName = byName.extend({ to: workloadName });
const rolloutInput = byName.extend({
  revision: rowId.optional(),
  ifVersion: versionFields.ifVersion,
  ...rolloutOptions.partial().shape,
});

/** Null if the workload has never had one. */
async function rolloutOf({ db }: Store, name: string) {
  const [rollout = null] = await listRollouts(db, (await getWorkload(db, name)).name);
  return { rollout };
}

const rolloutOrder = (save: (store: Store, actor: Actor, name: string) => Promise<void>) =>
  scopedOperator(NAMED)
    .input(byName)
    .mutation(async ({ ctx, input }) => {
      await save(ctx.services, ctx.actor, input.name);
      return rolloutOf(ctx.services, input.name);
    });

export const workloadsRouter = router({
  list: scopedViewer().query(async ({ ctx }) => {
    const stored = (await listWorkloads(ctx.services.db)).filter(({ name }) => isInScope(ctx.scope, name));
    return { workloads: stored.map((workload) => toWorkloadView(workload, ctx.person.role === "operator")) };
  }),
  presets: scopedViewer().query(() => PRESETS),
  save: scopedOperator(NAMED)
    .meta({ readOnly: ["hasEnrolmentToken", "pausedAt", "pauseReason"], laterReadOnly: ["revision"] })
    .input(workloadInput)
    .mutation(async ({ ctx, input }) => {
      const saved = await saveWorkload(ctx.services, ctx.actor, input);
      const warning = missingBenchmark(saved);
      return { name: saved.name, ...(warning && { warnings: [warning] }) };
    }),
  revisions: scopedViewer(NAMED)
    .input(byName.extend({ against: rowId.optional() }))
    .query(async ({ ctx, input }) => {
      const workload = await getWorkload(ctx.services.db, input.name);
      const revisions = await revisionHistory(ctx.services.db, workload, ctx.person.role === "operator", input.against);
      return { current: workload.revision, revisions };
    }),
  rollouts: scopedViewer().query(async ({ ctx }) => ({
    rollouts: narrowed(await listRollouts(ctx.services.db), ctx.scope),
  })),
  rollout: scopedOperator(NAMED)
    .input(rolloutInput)
    .mutation(async ({ ctx, input }) => {
      await startRollout(ctx.services, ctx.actor, input);
      return rolloutOf(ctx.services, input.name);
    }),
  pauseRollout: rolloutOrder(pauseRollout),
  resumeRollout: rolloutOrder(resumeRollout),
  cancelRollout: rolloutOrder(cancelRollout),
  rename: operatorProcedure.input(toName).mutation(async ({ ctx, input }) => {
    await renameWorkload(ctx.services, ctx.actor, input.name, input.to);
    return { name: input.to };
  }),
  copy: operatorProcedure.input(toName).mutation(async ({ ctx, input }) => {
    await copyWorkload(ctx.services, ctx.actor, input.name, input.to);
    return { name: input.to };
  }),
  delete: operatorProcedure.input(byName).mutation(async ({ ctx, input }) => {
    await deleteWorkload(ctx.services, ctx.actor, input.name);
    return input;
  }),
  createEnrolmentToken: scopedOperator(NAMED)
    .input(byName)
    .mutation(({ ctx, input }) => createEnrolmentToken(ctx.services, ctx.actor, input.name)),
  revokeEnrolmentToken: scopedOperator(NAMED)
    .input(byName)
    .mutation(async ({ ctx, input }) => {
      await revokeEnrolmentToken(ctx.services, ctx.actor, input.name);
      return input;
    }),
  resume: scopedOperator(NAMED)
    .input(byName)
    .mutation(async ({ ctx, input }) => {
      await resumeWorkload(ctx.services, ctx.actor, input.name);
      return input;
    }),
});
