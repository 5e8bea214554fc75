import { z } from "zod";
import { ban } from "../../core/fleet/ban";
import { activeBans, liftBans, outlasts } from "../../core/market/bans";
import { listHostResults } from "../../core/market/host-results";
import { MAX_BANS_AT_ONCE } from "../../core/market/limits";
import { workloadName } from "../../core/workloads/schema";
import { HOUR, later } from "../../lib/clock";
import { reasonText, vastNumber } from "../../lib/inputs";
import type { Actor, Store } from "../../store";
import { operatorProcedure, router, scopedViewer, viewerProcedure } from "./trpc";

const machine = z.object({ machineId: vastNumber, reason: reasonText.optional() });
const hours = z.number().positive().max(87_600).optional();
const resultsFilter = z
  .object({
    machineId: vastNumber.optional(),
    workload: workloadName.optional(),
    limit: z.number().int().min(1).max(10_000).default(1_000),
  })
  .prefault({});

async function banFor(store: Store, actor: Actor, machines: z.output<typeof machine>[], span: number | undefined) {
  const until = span === undefined ? undefined : later(store.clock.now(), span * HOUR);
  const killed = await ban(store, actor, machines, until);
  const bans = await activeBans(
    store,
    machines.map(({ machineId }) => machineId),
  );
  const keptLonger = [...bans.values()].filter((ban) => outlasts(ban, until ?? null)).map((ban) => ban.machineId);
  return { killed, ...(keptLonger.length > 0 && { keptLonger }) };
}

export const hostsRouter = router({
  bans: viewerProcedure.query(async ({ ctx }) => ({
    bans: [...(await activeBans(ctx.services)).values()],
  })),
  results: scopedViewer({ workload: "workload" })
    .input(resultsFilter)
    .query(async ({ ctx, input }) => ({
      results: await listHostResults(ctx.services.db, { ...input, scope: ctx.scope }),
    })),

  ban: operatorProcedure
    .input(machine.extend({ hours }))
    .mutation(({ ctx, input: { hours, ...request } }) => banFor(ctx.services, ctx.actor, [request], hours)),
  banMany: operatorProcedure
    .input(z.object({ machines: z.array(machine).min(1).max(MAX_BANS_AT_ONCE), hours }))
    .mutation(({ ctx, input }) => banFor(ctx.services, ctx.actor, input.machines, input.hours)),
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
