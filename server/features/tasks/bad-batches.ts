import { and, eq, gt, gte, max } from "drizzle-orm";
import { pause } from "../../core/fleet/pause";
import { getWorkload } from "../../core/workloads/workloads";
import { latest } from "../../lib/clock";
import { isTaskIn, only, type Store } from "../../store";
import { batches, instances, tasks } from "../../store/schema";
import { getBatch } from "./batches";
import type { Status } from "./moves";
import { FEWEST_STRIKES } from "./outcomes";

/** One such task may be a bad input. */
const DEADLY_IN_A_ROW = 2;

/** For a task that has just failed by taking down its workers. If all do, each would cost three rentals. */
export async function pauseIfAllAreDeadly(locked: Store, task: Status): Promise<void> {
  const { db } = locked;
  const workload = await getWorkload(db, (await getBatch(db, task.batchId)).workload);
  const { succeededAt } = only(
    await db
      .select({ succeededAt: max(instances.taskSucceededAt) })
      .from(instances)
      .where(eq(instances.workload, workload.name)),
  );
  const isDeadly = and(isTaskIn("failed"), gte(tasks.strikes, FEWEST_STRIKES));
  const deadly = await db
    .select({ id: tasks.id })
    .from(tasks)
    .innerJoin(batches, eq(batches.id, tasks.batchId))
    .where(
      and(eq(batches.workload, workload.name), isDeadly, gt(tasks.endedAt, latest(succeededAt, workload.resumedAt))),
    )
    .limit(DEADLY_IN_A_ROW);
  if (workload.pausedAt || deadly.length < DEADLY_IN_A_ROW) return;
  const why = `one task after another loses every worker that it runs on, and none succeeds. Task ${task.id}: ${task.reason}`;
  await pause(locked, workload, why, "no_work");
}
