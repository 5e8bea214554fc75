import { and, asc, desc, eq, isNotNull, isNull, lt, notInArray, or } from "drizzle-orm";
import { who, withInstance } from "../../core/fleet/orders";
import type { Uses } from "../../core/fleet/services";
import { HOUR, later, MINUTE, msBetween, SECOND } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { storable } from "../../lib/text";
import { type Actor, appendEvent, exclusively, only, type Store, WORKER } from "../../store";
import { getInstance, markExecOrdered } from "../../store/instances";
import { type Exec, execs, type Instance } from "../../store/schema";
import { whyScriptCannot } from "../../store/shapes/abilities";
import { EXEC_LIMITS } from "../../store/shapes/execs";
import { REPORTING_STATES } from "../../store/shapes/states";

/** A command that its worker has not taken by then never runs. */
const PICK_UP_MS = MINUTE;
const REPORT_MS = MINUTE;
const QUOTED_IN_EVENT = 500;

/** Why no result can come any more, or null while one may. */
function whyLost(exec: Exec, instance: Instance, now: Date): string | null {
  const ageMs = msBetween(exec.createdAt, now);
  if (instance.state === "killed" || instance.state === "stopped") return `The instance is ${instance.state}`;
  if (instance.bootId !== exec.bootId) return "The worker restarted before it gave a result";
  if (ageMs >= PICK_UP_MS + exec.timeoutSeconds * SECOND + REPORT_MS) return "The worker gave no result";
  return exec.command !== null && ageMs >= PICK_UP_MS + REPORT_MS / 4 ? "The worker did not take the command" : null;
}

/** Saves a command for the worker's next heartbeat. It runs at most once. */
export function orderExec(
  store: Uses<"redact">,
  actor: Actor,
  { id, command, timeoutSeconds }: { id: number; command: string; timeoutSeconds: number },
): Promise<number> {
  return withInstance(store, id, async (locked, instance) => {
    const { db, clock } = locked;
    if (!REPORTING_STATES.includes(instance.state))
      throw new Refusal("CONFLICT", `Instance ${id} is ${instance.state}, so it runs no command`);
    const unable = whyScriptCannot(instance, "exec");
    if (unable) throw new Refusal("PRECONDITION_FAILED", `Instance ${id} cannot run a command. ${unable}`);
    const createdAt = clock.now();
    const ofInstance = eq(execs.instanceId, id);
    const unanswered = await db
      .select()
      .from(execs)
      .where(and(ofInstance, isNull(execs.output)));
    if (unanswered.filter((exec) => !whyLost(exec, instance, createdAt)).length >= EXEC_LIMITS.atOnce) {
      throw new Refusal("TOO_MANY_REQUESTS", `Instance ${id} already has ${EXEC_LIMITS.atOnce} commands under way`);
    }

    const values = {
      instanceId: id,
      bootId: instance.bootId,
      command,
      timeoutSeconds: Math.ceil(timeoutSeconds),
      createdAt,
    };
    const { id: execId } = only(await db.insert(execs).values(values).returning({ id: execs.id }));
    await markExecOrdered(locked, id);
    const newest = db
      .select({ id: execs.id })
      .from(execs)
      .where(ofInstance)
      .orderBy(desc(execs.id))
      .limit(EXEC_LIMITS.kept);
    const isOver = or(isNotNull(execs.output), lt(execs.createdAt, later(createdAt, -2 * HOUR)));
    await db.delete(execs).where(and(ofInstance, isOver, notInArray(execs.id, newest)));
    const reason = `Command ${execId}, by ${who(actor)}: ${storable(store.redact(command), QUOTED_IN_EVENT)}`;
    await appendEvent(locked, actor, { type: "note", instanceId: id, execId, reason });
    return execId;
  });
}

/** The next command for a heartbeat's reply, if any. `done` is the last that the worker has taken. */
export async function nextExec({ db, clock }: Store, instance: Instance, done: number | undefined) {
  const { id, execOrderedAt, bootId } = instance;
  const since = later(clock.now(), -PICK_UP_MS);
  if (!execOrderedAt || execOrderedAt < later(since, -REPORT_MS)) return [];
  const isWaiting = and(eq(execs.instanceId, id), isNotNull(execs.command));
  const waiting = await db.select().from(execs).where(isWaiting).orderBy(asc(execs.id));
  const taken = waiting.find((exec) => exec.id === done);
  if (taken) await db.update(execs).set({ command: null }).where(eq(execs.id, taken.id));
  const next = waiting.find((exec) => exec !== taken && exec.bootId === bootId && exec.createdAt > since);
  if (!next?.command) return [];
  const base64 = Buffer.from(next.command).toString("base64");
  return [{ id: next.id, name: "exec" as const, seconds: next.timeoutSeconds, base64 }];
}

/** The end of the output. A secret that the cut runs through could not be masked, so the line with the cut goes. */
function keptOf(output: Buffer): { text: string; truncated: boolean } {
  const truncated = output.length > EXEC_LIMITS.outputBytes;
  const text = output.subarray(-EXEC_LIMITS.outputBytes).toString();
  return { text: truncated ? text.replace(/^[^\n]{0,8192}\n?/, "") : text, truncated };
}

/** The first result stands. */
export async function saveExecResult(
  services: Uses<"redact">,
  instance: Instance,
  result: { id: number; exitCode: number; timedOut: boolean; output: Buffer },
) {
  const { id, exitCode, timedOut } = result;
  const { text, truncated } = keptOf(result.output);
  const output = services.redact(storable(text));
  await exclusively(services, async (locked) => {
    const isAwaited = and(eq(execs.id, id), eq(execs.instanceId, instance.id), isNull(execs.output));
    const values = { command: null, exitCode, timedOut, truncated, output };
    if ((await locked.db.update(execs).set(values).where(isAwaited).returning({ id: execs.id })).length === 0) return;
    const reason = `Command ${id} ${timedOut ? "ran out of time" : `exited with status ${exitCode}`}`;
    await appendEvent(locked, WORKER, { type: "note", instanceId: instance.id, execId: id, reason });
  });
  return { state: instance.state };
}

export async function readExecResult({ db, clock }: Store, execId: number) {
  const [exec] = await db.select().from(execs).where(eq(execs.id, execId));
  if (!exec)
    throw new Refusal(
      "NOT_FOUND",
      `There is no command ${execId}. The last ${EXEC_LIMITS.kept} of an instance are kept.`,
    );
  const { instanceId, exitCode, output, truncated, timedOut } = exec;
  const error = output === null ? whyLost(exec, await getInstance(db, instanceId), clock.now()) : null;
  return {
    instanceId,
    done: output !== null || error !== null,
    exitCode,
    output: output ?? "",
    truncated,
    timedOut,
    error,
  };
}
