import { sql } from "drizzle-orm";
import { beginDrain } from "../../core/fleet/drain";
import { isKept } from "../../core/fleet/kept";
import { withInstance } from "../../core/fleet/orders";
import { MONITOR, rowsOf, type Store } from "../../store";

const FAILURES_IN_A_ROW = 10;
/** Of those. Without them, the commands may be at fault. */
const SUCCESSES_ELSEWHERE = 5;

const isSuspect = sql.raw(`state = 'running' and tasks_failed_in_row >= ${FAILURES_IN_A_ROW} and not pinned`);

/** A worker on which every task fails is the fastest to take the next, and would use up the whole queue's attempts. */
export async function drainBadWorkers(store: Store): Promise<void> {
  const shownUp = await rowsOf<{ id: number; mended: number }>(
    store.db,
    sql`
      with suspect as (select id, task_succeeded_at from instances where ${isSuspect})
      select suspect.id, count(distinct tasks.id)::integer as mended
      from tasks, jsonb_to_recordset(history) as attempt("instanceId" integer, "endedAt" timestamptz), suspect
      where exists (select from suspect) and state = 'succeeded' and failed_on is not null
        and "instanceId" = suspect.id and "endedAt" > coalesce(task_succeeded_at, '-infinity')
      group by suspect.id`,
  );
  for (const { id, mended } of shownUp.filter(({ mended }) => mended >= SUCCESSES_ELSEWHERE)) {
    await withInstance(store, id, async (locked, instance) => {
      const { state, pinned, tasksFailedInRow: failed } = instance;
      if (state !== "running" || failed < FAILURES_IN_A_ROW || pinned || isKept(instance)) return;
      const reason = `Its last ${failed} tasks failed, and ${mended} of them then succeeded on other workers`;
      await beginDrain(locked, instance, MONITOR, reason, "no_work");
    });
  }
}
