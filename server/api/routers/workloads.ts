import { z } from "zod";
import { resumeWorkload } from "../../core/fleet/pause";
import { missingBenchmark } from "../../core/workloads/benchmark-gate";
import { PRESETS } from "../../core/workloads/presets";
import { workloadInput, workloadName } from "../../core/workloads/schema";
import { toWorkloadView } from "../../core/workloads/secrets";
import { deleteWorkload, listWorkloads, saveWorkload } from "../../core/workloads/workloads";
import { createEnrolmentToken, revokeEnrolmentToken } from "../../features/workers/enrolment/tokens";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

const byName = z.object({ name: workloadName });

export const workloadsRouter = router({
  list: viewerProcedure.query(async ({ ctx }) => {
    const stored = await listWorkloads(ctx.services.db);
    return { workloads: stored.map((workload) => toWorkloadView(workload, ctx.person.role === "operator")) };
  }),
  presets: viewerProcedure.query(() => PRESETS),
  save: operatorProcedure
    .meta({ readOnly: ["hasEnrolmentToken", "pausedAt", "pauseReason"] })
    .input(workloadInput)
    .mutation(async ({ ctx, input }) => {
      const saved = await saveWorkload(ctx.services, ctx.actor, input);
      const warning = missingBenchmark(saved);
      return { name: saved.name, ...(warning && { warnings: [warning] }) };
    }),
  delete: operatorProcedure.input(byName).mutation(async ({ ctx, input }) => {
    await deleteWorkload(ctx.services, ctx.actor, input.name);
    return input;
  }),
  createEnrolmentToken: operatorProcedure
    .input(byName)
    .mutation(({ ctx, input }) => createEnrolmentToken(ctx.services, ctx.actor, input.name)),
  revokeEnrolmentToken: operatorProcedure.input(byName).mutation(async ({ ctx, input }) => {
    await revokeEnrolmentToken(ctx.services, ctx.actor, input.name);
    return input;
  }),
  resume: operatorProcedure.input(byName).mutation(async ({ ctx, input }) => {
    await resumeWorkload(ctx.services, ctx.actor, input.name);
    return input;
  }),
});
