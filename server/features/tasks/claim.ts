import { and, eq, sql } from "drizzle-orm";
import { MINUTE, msBetween } from "../../lib/clock";
import { sum } from "../../lib/sum";
import { anyOf, rowsOf, type Store } from "../../store";
import { isLive, scanInstances } from "../../store/instances";
import { instances, type Task } from "../../store/schema";
import { isStarting, TAKER_COLUMNS, takesTasks } from "../autopilot/demand/backlog";

/** A task waits this long for a machine on which it has not failed, so that a free worker is not idle for longer. */
const WAITS_MS = { forSlot: 5 * MINUTE, forBoot: 15 * MINUTE };
/** How far a worker looks among the tasks that are queued again, past those that are not for it. */
const LOOKAHEAD = 32;

/** A worker with room for more. */
export interface Taker {
  machineId: number | null;
  free: number;
  /** It has a task that may have taken down a worker. */
  hasSuspect: boolean;
}

type Waiting = Pick<Task, "id" | "batchId" | "failedOn" | "strikes"> & { endedAt: string | null };

/** The oldest batch goes first. Both steps walk an index from its start, however long the queue is. */
function headOf(workload: string, failedOn: "null" | "not null", limit: number) {
  return sql`
    select task.id, batch.id as "batchId", task.failed_on as "failedOn", task.strikes, to_json(task.ended_at) as "endedAt"
    from (
      select id from batches where workload = ${workload} and ended_at is null and queued > 0 order by id
    ) as batch, lateral (
      select id, failed_on, strikes, ended_at from tasks
      where batch_id = batch.id and state = 'queued' and failed_on is ${sql.raw(failedOn)} order by place limit ${limit}
    ) as task
    limit ${limit}`;
}

/** The machines that take tasks or are about to, and how long a task waits for each. */
async function readAlternatives({ db }: Store, workload: string) {
  const live = and(eq(instances.workload, workload), isLive);
  const rows = await scanInstances(db, [...TAKER_COLUMNS, "machineId", "warning"], live);
  return rows.flatMap((row) => {
    if (row.warning !== null || !(takesTasks(row) || isStarting(row))) return [];
    return { machineId: row.machineId, waitMs: isStarting(row) ? WAITS_MS.forBoot : WAITS_MS.forSlot };
  });
}

/** Which worker gets which task. Those that are queued again go first, and hide no other from a worker that they avoid. */
export async function chooseTasks<T extends Taker>(locked: Store, workload: string, takers: T[]) {
  const wanted = sum(takers, ({ free }) => free);
  const head = await rowsOf<Waiting>(
    locked.db,
    sql`(${headOf(workload, "not null", wanted + LOOKAHEAD)}) union all (${headOf(workload, "null", wanted)})`,
  );
  const alternatives = head.some(({ failedOn }) => failedOn) ? await readAlternatives(locked, workload) : [];
  const now = locked.clock.now();

  function suits({ failedOn, strikes, endedAt }: Waiting, taker: Taker): boolean {
    // Tasks that were lost together run apart, so that the one to blame takes no other down again.
    if (strikes > 0 && taker.hasSuspect) return false;
    const hasFailedOn = ({ machineId }: Pick<Taker, "machineId">) =>
      machineId !== null && failedOn?.includes(machineId);
    const waitedMs = msBetween(new Date(endedAt ?? 0), now);
    return !hasFailedOn(taker) || alternatives.every((other) => hasFailedOn(other) || waitedMs >= other.waitMs);
  }

  return head.flatMap((task) => {
    const taker = takers.find((each) => each.free > 0 && suits(task, each));
    if (!taker) return [];
    taker.free -= 1;
    taker.hasSuspect ||= task.strikes > 0;
    return [{ id: task.id, batchId: task.batchId, taker }];
  });
}

export type Claim = Pick<Task, "id" | "instanceId" | "bootId" | "dph">;
export type Claimed = Pick<Task, "id" | "instanceId" | "attempts" | "command" | "env" | "timeoutSeconds">;

/** The claiming statement. A task that is running already, because the reply with it was lost, keeps its attempt. */
export async function claim({ db, clock }: Store, claims: Claim[]): Promise<Claimed[]> {
  if (claims.length === 0) return [];
  return rowsOf<Claimed>(
    db,
    sql`
      update tasks set state = 'running', attempts = attempts + (state = 'queued')::integer,
        losses = losses + (state = 'running')::integer, instance_id = claim."instanceId", boot_id = claim."bootId", dph = claim.dph,
        started_at = ${clock.now().toISOString()}::timestamptz, ended_at = null, seconds = null, exit_code = null, reason = null
      from jsonb_to_recordset(${JSON.stringify(claims)}::text::jsonb)
        as claim(id integer, "instanceId" integer, "bootId" text, dph float8)
      where tasks.id = ${anyOf(claims.map(({ id }) => id))} and tasks.id = claim.id
      returning tasks.id, instance_id as "instanceId", attempts, command, env, timeout_seconds as "timeoutSeconds"`,
  );
}
