import { z } from "zod";
import { ban } from "../../core/fleet/ban";
import { activeBans, liftBans } from "../../core/market/bans";
import { listHostResults } from "../../core/market/host-results";
import { MAX_BANS_AT_ONCE } from "../../core/market/limits";
import { workloadName } from "../../core/workloads/schema";
import { type Clock, HOUR, later } from "../../lib/clock";
import { reasonText, vastNumber } from "../../lib/inputs";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

const machine = z.object({ machineId: vastNumber, reason: reasonText.optional() });
const hours = z.number().positive().max(87_600).optional();
const expiry = (clock: Clock, span?: number) => (span === undefined ? undefined : later(clock.now(), span * HOUR));
const resultsFilter = z
  .object({
    machineId: vastNumber.optional(),
    workload: workloadName.optional(),
    limit: z.number().int().min(1).max(10_000).default(1_000),
  })
  .prefault({});

export const hostsRouter = router({
  bans: viewerProcedure.query(async ({ ctx }) => ({
    bans: [...(await activeBans(ctx.services)).values()],
  })),
  results: viewerProcedure
    .input(resultsFilter)
    .query(async ({ ctx, input }) => ({ results: await listHostResults(ctx.services.db, input) })),

  ban: operatorProcedure.input(machine.extend({ hours })).mutation(async ({ ctx, input: { hours, ...request } }) => ({
    killed: await ban(ctx.services, ctx.actor, [request], expiry(ctx.services.clock, hours)),
  })),
  banMany: operatorProcedure
    .input(z.object({ machines: z.array(machine).min(1).max(MAX_BANS_AT_ONCE), hours }))
    .mutation(async ({ ctx, input }) => ({
      killed: await ban(ctx.services, ctx.actor, input.machines, expiry(ctx.services.clock, input.hours)),
    })),
  unban: operatorProcedure.input(machine).mutation(async ({ ctx, input }) => {
    await liftBans(ctx.services, ctx.actor, [input.machineId], { why: input.reason });
    return { machineId: input.machineId };
  }),
  unbanMany: operatorProcedure
    .input(z.object({ machineIds: z.array(vastNumber).min(1).max(MAX_BANS_AT_ONCE) }))
    .mutation(async ({ ctx, input }) => {
      await liftBans(ctx.services, ctx.actor, input.machineIds);
      return input;
    }),
});
