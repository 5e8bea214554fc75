import { z } from "zod";
import * as reports from "../../core/fleet/reports";
import { rate } from "../../core/workloads/schema";
import { deferIfUnreviewed } from "../../features/backup/review";
import { hasTasksFor, syncTasks } from "../../features/tasks/sync";
import { enrol } from "../../features/workers/enrolment/enrol";
import { saveExecResult } from "../../features/workers/exec";
import { MAX_SOURCES } from "../../features/workers/logs/append";
import { pushLogs, sourceName } from "../../features/workers/logs/push";
import { answerHeartbeat } from "../../features/workers/rest";
import { plainText, rowId, vastNumber } from "../../lib/inputs";
import { storable } from "../../lib/text";
import { EXEC_LIMITS } from "../../store/shapes/execs";
import { TASK_LIMITS } from "../../store/shapes/tasks";
import { HEALTH_STATES } from "../../store/shapes/vitals";
import { requireWorker } from "../auth/callers";
import { callerProcedure, knownFields, workerProcedure } from "./trpc";

/** Shell scripts quote their numbers, and progress bars print a percent sign. */
const figure = z
  .union([
    z.number(),
    z
      .string()
      .trim()
      .regex(/^\d+(\.\d+)?$/)
      .transform(Number),
  ])
  .pipe(z.number().min(0).max(Number.MAX_SAFE_INTEGER));
const percentage = z
  .string()
  .regex(/^\s*\d+(\.\d+)?\s*%\s*$/)
  .transform((text) => Number.parseFloat(text) / 100);
const share = z
  .union([percentage, figure.transform((value) => (value > 1 ? value / 100 : value))])
  .pipe(z.number().max(1));

const health = z.enum(HEALTH_STATES).optional().catch(undefined);
const scriptVersion = z.int32().min(1).optional().catch(undefined);
const registration = z
  .object({ label: plainText(256).nullish(), bootId: plainText(256).nullish(), script: scriptVersion })
  .prefault({});
const optionalFigure = figure.optional().catch(undefined);
/** A shell can send any bytes as base64 without quoting them. */
const encodedText = z
  .base64()
  .max(16_384)
  .transform((text) => Buffer.from(text, "base64").toString().trim())
  .catch("");

const logPush = z
  .object({
    source: sourceName,
    text: z.string().optional(),
    base64: z.string().optional(),
    offset: vastNumber.nullish(),
  })
  .refine(({ text, base64 }) => (text === undefined) !== (base64 === undefined), "Send either text or base64")
  .transform(({ source, text, base64 = "", offset }) => ({
    source,
    data: text ?? Buffer.from(base64, "base64"),
    offset: offset ?? undefined,
  }));

/** An odd value is left out, because a refused heartbeat would get a healthy worker killed. */
const beat = z
  .object({
    completed: optionalFigure,
    progress: share.optional().catch(undefined),
    status: z.unknown().optional(),
    script: scriptVersion,
    done: optionalFigure,
    url: z.string().optional().catch(undefined),
    gpuUtil: optionalFigure,
    gpuTemp: optionalFigure,
    gpuBusyAgo: optionalFigure,
    diskUsed: share.optional().catch(undefined),
    health,
    healthDetail: encodedText,
    exits: z
      .object({ status: figure, endings: figure, crashes: figure, lines: encodedText })
      .optional()
      .catch(undefined),
    rest: z.boolean().optional().catch(undefined),
    logs: z.array(logPush).max(MAX_SOURCES).optional().catch(undefined),
  })
  .catch({ healthDetail: "" });

const execResult = z.object({
  id: rowId,
  exitCode: z.int32(),
  timedOut: z.boolean().default(false),
  base64: z.base64().max(2 * EXEC_LIMITS.outputBytes),
});

const heldTask = z
  .object({
    id: rowId,
    attempt: rowId,
    /** Of its output. */
    offset: vastNumber.default(0),
    base64: z.string().default(""),
    ended: z.object({ exitCode: z.int32(), seconds: figure, timedOut: z.boolean().default(false) }).optional(),
  })
  .transform(({ base64, ...task }) => ({ ...task, output: Buffer.from(base64, "base64") }));
const taskSync = z.object({
  bootId: plainText(256),
  held: z.array(heldTask).max(2 * TASK_LIMITS.slots),
  full: z.boolean().default(false),
});

/** A worker, or a rental that holds an enrolment token. */
const registrantProcedure = callerProcedure
  .use(({ ctx, next }) => {
    if (ctx.caller.kind !== "enroller") requireWorker(ctx.caller);
    return next();
  })
  .use(knownFields);

/** The procedures that a worker calls, which share the `instances` router. */
export const workerReports = {
  register: registrantProcedure.input(registration).mutation(async ({ ctx: { services, caller }, input }) => {
    const enrolled = caller.kind === "enroller" ? await enrol(services, caller, input.label) : undefined;
    const instance = enrolled?.instance ?? requireWorker(caller);
    await deferIfUnreviewed(services, instance);
    const reply = await reports.register(services, instance, input.bootId ?? undefined, input.script);
    return { ...reply, token: enrolled?.token };
  }),
  paramsDone: workerProcedure.mutation(({ ctx }) => reports.paramsDone(ctx.services, ctx.instance)),
  benchDone: workerProcedure
    .input(z.object({ rate }))
    .mutation(({ ctx, input }) => reports.benchDone(ctx.services, ctx.instance, input.rate)),
  running: workerProcedure
    .input(z.object({ script: scriptVersion, health, healthDetail: encodedText.optional() }).catch({}))
    .mutation(({ ctx, input }) => reports.running(ctx.services, ctx.instance, input.health)),
  heartbeat: workerProcedure
    .input(beat)
    .mutation(({ ctx: { services, instance }, input }) =>
      answerHeartbeat(services, instance, input, () => hasTasksFor(services, instance)),
    ),
  syncTasks: workerProcedure.input(taskSync).mutation(({ ctx, input }) => syncTasks(ctx.services, ctx.instance, input)),
  pushLogs: workerProcedure.input(logPush).mutation(({ ctx, input }) => pushLogs(ctx.services, ctx.instance, input)),
  execDone: workerProcedure
    .input(execResult)
    .mutation(({ ctx, input: { base64, ...result } }) =>
      saveExecResult(ctx.services, ctx.instance, { ...result, output: Buffer.from(base64, "base64") }),
    ),
  /** Shows a worker that this manager answers at a new address, before it gives up the old one. */
  checkAddress: workerProcedure.mutation(({ ctx }) => ({ state: ctx.instance.state })),
  drained: workerProcedure.mutation(({ ctx }) => reports.drained(ctx.services, ctx.instance)),
  failed: workerProcedure.input(z.object({ reason: z.string().max(16_384) })).mutation(({ ctx, input }) => {
    const reason = `The worker failed: ${storable(ctx.services.redact(input.reason), 500)}`;
    return reports.failed(ctx.services, ctx.instance, reason);
  }),
};
