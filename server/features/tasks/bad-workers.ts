import { and, eq, gte, sql } from "drizzle-orm";
import { beginDrain } from "../../core/fleet/drain";
import { isKept } from "../../core/fleet/kept";
import { withInstance } from "../../core/fleet/orders";
import { MONITOR, type Store } from "../../store";
import { scanInstances } from "../../store/instances";
import { instances, tasks } from "../../store/schema";

const FAILURES_IN_A_ROW = 10;
/** Of those. Without them, the commands may be at fault. */
const SUCCESSES_ELSEWHERE = 5;

/** A worker on which every task fails is the fastest to take the next, and would use up the whole queue's attempts. */
export async function drainBadWorkers(store: Store): Promise<void> {
  const isSuspect = and(eq(instances.state, "running"), gte(instances.tasksFailedInRow, FAILURES_IN_A_ROW));
  for (const { id, taskSucceededAt } of await scanInstances(store.db, ["id", "taskSucceededAt"], isSuspect)) {
    const failedHere = sql`exists (
      select from jsonb_to_recordset(${tasks.history}) as attempt("instanceId" integer, "endedAt" timestamptz)
      where "instanceId" = ${id} and "endedAt" > ${(taskSucceededAt ?? new Date(0)).toISOString()}::timestamptz)`;
    const succeeded = await store.db.$count(
      tasks,
      and(sql`${tasks.state} = 'succeeded' and ${tasks.failedOn} is not null`, failedHere),
    );
    if (succeeded < SUCCESSES_ELSEWHERE) continue;
    await withInstance(store, id, async (locked, instance) => {
      const { state, pinned, tasksFailedInRow: failed } = instance;
      if (state !== "running" || failed < FAILURES_IN_A_ROW || pinned || isKept(instance)) return;
      const reason = `Its last ${failed} tasks failed, and ${succeeded} of them then succeeded on other workers`;
      await beginDrain(locked, instance, MONITOR, reason, "no_work");
    });
  }
}
