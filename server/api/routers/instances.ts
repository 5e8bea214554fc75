import { z } from "zod";
import { adopt } from "../../core/fleet/adopt";
import { drain } from "../../core/fleet/drain";
import { orderKill } from "../../core/fleet/kill";
import { release } from "../../core/fleet/let-go";
import { limitsLeft, setLimits } from "../../core/fleet/limits";
import { pin } from "../../core/fleet/pin";
import { answerPriceIncrease, priceIncreaseOf } from "../../core/fleet/price-increases";
import { readSummary } from "../../core/fleet/read-summary";
import { reboot, restart } from "../../core/fleet/restart";
import type { Uses } from "../../core/fleet/services";
import { start } from "../../core/fleet/start";
import { stop } from "../../core/fleet/stop";
import { listUnmanaged } from "../../core/fleet/unmanaged";
import { listInstances, toDetail } from "../../core/fleet/view";
import { workloadName } from "../../core/workloads/schema";
import { orderExec, readExecResult } from "../../features/workers/exec";
import { attachKey, publicKeyText } from "../../features/workers/ssh/attach-key";
import { forgetHostKey } from "../../features/workers/ssh/host-keys";
import { byId, plainText, reasonText, rowId, vastNumber } from "../../lib/inputs";
import { type Actor, latestSeq } from "../../store";
import { getInstance } from "../../store/instances";
import { EXEC_LIMITS } from "../../store/shapes/execs";
import { limitsInput } from "../../store/shapes/limits";
import { operatorProcedure, router, scopedOperator, scopedViewer, viewerProcedure } from "./trpc";
import { workerReports } from "./worker-reports";

/** A procedure that saves an order for one instance, and answers with its state afterwards. */
const order = (
  save: (services: Uses<"config" | "hooks" | "vast">, actor: Actor, id: number, reason?: string) => Promise<void>,
) =>
  scopedOperator({ id: "instance" })
    .input(byId.extend({ reason: reasonText.optional() }))
    .mutation(async ({ ctx, input }) => {
      await save(ctx.services, ctx.actor, input.id, input.reason || undefined);
      return { id: input.id, state: (await getInstance(ctx.services.db, input.id)).state };
    });

const answer = (given: "accept" | "reject") =>
  scopedOperator({ id: "instance" })
    .input(z.strictObject({ id: rowId, proposalId: vastNumber }))
    .mutation(async ({ ctx, input }) => {
      await answerPriceIncrease(ctx.services, ctx.actor, input, given);
      return { id: input.id };
    });

const execInput = byId.extend({
  command: plainText(EXEC_LIMITS.commandLength)
    .refine((text) => text.trim(), "is empty")
    .transform((text) => text.replaceAll("\r\n", "\n")),
  timeoutSeconds: z.number().positive().max(EXEC_LIMITS.mostSeconds).default(EXEC_LIMITS.usualSeconds),
});

export const instancesRouter = router({
  list: scopedViewer().query(async ({ ctx }) => {
    // Read first, so that following events from `seq` may repeat a change but never misses one.
    const seq = await latestSeq(ctx.services.db);
    return { seq, instances: await listInstances(ctx.services, ctx.scope) };
  }),
  summary: scopedViewer().query(({ ctx }) => readSummary(ctx.services, ctx.scope)),
  get: scopedViewer({ id: "instance" })
    .input(byId)
    .query(async ({ ctx, input }) => {
      const instance = await getInstance(ctx.services.db, input.id);
      const priceIncrease = await priceIncreaseOf(ctx.services.db, instance);
      return { ...toDetail(instance), priceIncrease, left: await limitsLeft(ctx.services, instance) };
    }),
  unmanaged: viewerProcedure.query(async ({ ctx }) => ({ unmanaged: await listUnmanaged(ctx.services) })),

  kill: order(orderKill),
  stop: order(stop),
  start: order((services, actor, id, reason) => start(services, actor, id, { reason })),
  drain: order(drain),
  restart: order(restart),
  reboot: order(reboot),
  exec: scopedOperator({ id: "instance" })
    .input(execInput)
    .mutation(async ({ ctx, input }) => ({ execId: await orderExec(ctx.services, ctx.actor, input) })),
  execResult: scopedOperator({ execId: "exec" })
    .input(z.object({ execId: rowId }))
    .query(({ ctx, input }) => readExecResult(ctx.services, input.execId)),
  pin: scopedOperator({ id: "instance" })
    .input(byId.extend({ pinned: z.boolean().default(true) }))
    .mutation(async ({ ctx, input }) => {
      await pin(ctx.services, ctx.actor, input.id, input.pinned);
      return input;
    }),
  setLimits: scopedOperator({ id: "instance" })
    .input(z.strictObject({ id: rowId, limits: limitsInput }))
    .mutation(async ({ ctx, input: { id, limits } }) => ({
      id,
      limits: await setLimits(ctx.services, ctx.actor, id, limits),
    })),
  attachSshKey: scopedOperator({ id: "instance" })
    .input(byId.extend({ publicKey: publicKeyText }))
    .mutation(async ({ ctx, input: { id, publicKey } }) => {
      await attachKey(ctx.services, ctx.actor, id, publicKey);
      return { id };
    }),
  forgetHostKey: scopedOperator({ id: "instance" })
    .input(byId)
    .mutation(async ({ ctx, input }) => {
      await forgetHostKey(ctx.services, ctx.actor, (await getInstance(ctx.services.db, input.id)).id);
      return input;
    }),
  acceptPriceIncrease: answer("accept"),
  rejectPriceIncrease: answer("reject"),
  adopt: operatorProcedure
    .input(z.object({ vastId: vastNumber, workload: workloadName.optional(), disposable: z.boolean().optional() }))
    .mutation(async ({ ctx, input }) => ({ id: (await adopt(ctx.services, ctx.actor, input)).id })),
  release: operatorProcedure.input(byId.strict()).mutation(async ({ ctx, input }) => {
    await release(ctx.services, ctx.actor, input.id);
    return input;
  }),

  ...workerReports,
});
