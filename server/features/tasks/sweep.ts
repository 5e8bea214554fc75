import { sql } from "drizzle-orm";
import { later, latest, MINUTE, SECOND } from "../../lib/clock";
import { groupBy } from "../../lib/group-by";
import { plural } from "../../lib/text";
import { appendEvent, exclusively, MONITOR, type Store } from "../../store";
import { type Instance, instances, tasks } from "../../store/schema";
import type { KillCode } from "../../store/shapes/kill-codes";
import { pauseIfAllAreDeadly } from "./bad-batches";
import { type Ending, readHolders, readRunning, type Status, saveEndings, tally } from "./moves";
import { endAttempt, type Outcome } from "./outcomes";

/** The worker script ends a task at its timeout itself. This is the time that it has to say so. */
const REPORT_GRACE_MS = 20 * SECOND;
/** After the manager was away, or a link down, results are on their way. */
const RECONNECT_MS = MINUTE;
const NO_TASKS_DOING: readonly (KillCode | null)[] = ["outbid", "expired", "over_cap", "bad_host", "account_moved"];

const COLUMNS = [
  "state",
  "bootId",
  "bid",
  "machineId",
  "killCode",
  "killReason",
  "lastHeartbeatAt",
  "linkTrouble",
  "linkedAt",
] as const;
type Holder = Pick<Instance, (typeof COLUMNS)[number]>;

function lossOf(task: Status, worker: Holder | undefined): Outcome | null {
  const lost = (what: string, blameless: boolean): Outcome => ({
    is: "lost",
    reason: `Instance ${task.instanceId} ${what}`,
    blameless,
  });
  if (!worker) return lost("is gone", true);
  if (worker.state === "killed") return lost(`ended: ${worker.killReason}`, NO_TASKS_DOING.includes(worker.killCode));
  if (worker.state === "stopped" || worker.state === "loading") return lost("was stopped", true);
  // An interruptible rental comes back by itself after it was outbid for a moment.
  return worker.bootId === task.bootId ? null : lost("restarted", worker.bid !== null);
}

/** `watchedSince` is the time from which the manager has been up without a break. */
async function findEndings({ db, clock }: Store, watchedSince: Date): Promise<Ending[]> {
  const now = clock.now();
  // Only narrows down what is read.
  const mayBeOver = sql`(not exists (
      select from ${instances} as worker where worker.id = ${tasks.instanceId}
        and worker.state in ('running', 'draining') and worker.boot_id = ${tasks.bootId}
    ) or ${tasks.startedAt} + ${tasks.timeoutSeconds} * interval '1 second' < ${now.toISOString()}::timestamptz)`;
  const running = await readRunning(db, mayBeOver);
  if (running.length === 0) return [];
  const workers = await readHolders(db, COLUMNS, running);
  return running.flatMap((task) => {
    const worker = workers.get(task.instanceId);
    const machineId = worker?.machineId ?? null;
    const loss = lossOf(task, worker);
    if (loss) return endAttempt(task, loss, machineId, now);
    // Its result may be waiting behind the link.
    if (worker?.linkTrouble) return [];
    const dueAt = later(task.startedAt ?? now, task.timeoutSeconds * SECOND + REPORT_GRACE_MS);
    if (now < latest(dueAt, later(latest(watchedSince, worker?.linkedAt), RECONNECT_MS))) return [];
    // A worker that fell silent before the timeout has died, and the task may have had time enough.
    const isSilent = latest(worker?.lastHeartbeatAt) < later(dueAt, -REPORT_GRACE_MS);
    const silence = { is: "lost", reason: `Instance ${task.instanceId} fell silent`, blameless: false } as const;
    return endAttempt(task, isSilent ? silence : { is: "timed_out" }, machineId, now);
  });
}

/** Takes back the tasks whose workers are gone, or that are past their timeout. */
export async function takeBackTasks(store: Store, watchedSince: Date): Promise<void> {
  if ((await findEndings(store, watchedSince)).length === 0) return;
  await exclusively(store, async (locked) => {
    const endings = await findEndings(locked, watchedSince);
    await saveEndings(locked.db, endings);
    await tally(locked, endings);
    for (const [instanceId, taken] of groupBy(endings, ({ task }) => task.instanceId)) {
      const fates = taken.map(
        ({ task, to }) => `task ${task.id} ${to === "queued" ? "is queued again" : "has failed"}`,
      );
      const reason = `It gave no result for ${plural(taken.length, "task")}: ${fates.join(", ")}`;
      if (instanceId !== null) await appendEvent(locked, MONITOR, { type: "note", instanceId, reason });
    }
    for (const { task, to } of endings)
      if (to === "failed" && task.strikes > 0) await pauseIfAllAreDeadly(locked, task);
  });
}
