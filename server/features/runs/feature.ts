import { desc, eq, isNotNull, isNull } from "drizzle-orm";
import { kill } from "../../core/fleet/kill";
import { withInstance } from "../../core/fleet/orders";
import type { Feature } from "../../core/monitor/jobs";
import { deleteWorkload, getWorkload } from "../../core/workloads/workloads";
import { DAY, MINUTE, msBetween, SECOND } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { exclusively, MONITOR, type Store } from "../../store";
import { type Instance, instances, type Run, runs, type Task, tasks } from "../../store/schema";
import { cancelTasks } from "../tasks/orders";

/** Ended runs keep their output for a while, and each takes a workload's place. */
const KEPT = { ms: DAY, most: 20 };
/** For a start that a crash cut short. */
const UNDEPLOYED_MS = 10 * MINUTE;

/** Why the rental has no more use, or null. */
function whyOver(task: Task["state"] | null, instance: Instance["state"] | null): string | null {
  if (task !== "queued" && task !== "running") return `The command of its run has ${task ?? "gone"}`;
  return instance === "killed" || instance === "stopped" ? "It was stopped, which ends its run" : null;
}

/** The rental and the command end together, whichever goes first. */
function endRun(store: Store, { workload, instanceId, taskId }: Run, reason: string): Promise<void> {
  return withInstance(store, Number(instanceId), async (locked, instance) => {
    if (instance.state !== "killed") await kill(locked, instance, { actor: MONITOR, code: "finished", reason });
    await cancelTasks(locked, MONITOR, { ids: [Number(taskId)] }).catch(unlessRefused);
    await locked.db.update(runs).set({ endedAt: locked.clock.now() }).where(eq(runs.workload, workload));
  });
}

function unlessRefused(error: unknown): void {
  if (!(error instanceof Refusal)) throw error;
}

async function endRuns(store: Store): Promise<void> {
  const open = await store.db
    .select({ run: runs, task: tasks.state, instance: instances.state })
    .from(runs)
    .leftJoin(tasks, eq(tasks.id, runs.taskId))
    .leftJoin(instances, eq(instances.id, runs.instanceId))
    .where(isNull(runs.endedAt));
  for (const { run, task, instance } of open) {
    const reason = instance && whyOver(task, instance);
    if (reason) await endRun(store, run, reason);
    else if (!instance && msBetween(run.createdAt, store.clock.now()) > UNDEPLOYED_MS) await forget(store, run);
  }
}

/** A workload that an operator has edited becomes an ordinary one. One that is still in use waits. */
function forget(store: Store, { workload }: Run): Promise<void> {
  return exclusively(store, async (locked) => {
    if ((await getWorkload(locked.db, workload)).version === 1) return deleteWorkload(locked, MONITOR, workload);
    await locked.db.delete(runs).where(eq(runs.workload, workload));
  }).catch(unlessRefused);
}

async function forgetRuns(store: Store): Promise<void> {
  const ended = await store.db.select().from(runs).where(isNotNull(runs.endedAt)).orderBy(desc(runs.endedAt));
  for (const [place, run] of ended.entries()) {
    if (place >= KEPT.most || msBetween(run.endedAt ?? run.createdAt, store.clock.now()) > KEPT.ms)
      await forget(store, run);
  }
}

export const oneOffRuns: Feature = () => ({
  jobs: [
    { name: "end runs", everyMs: 5 * SECOND, wakeOn: (event) => event.type === "batch", run: endRuns },
    { name: "forget runs", everyMs: MINUTE, run: forgetRuns },
  ],
});
