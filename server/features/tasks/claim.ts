import { and, eq, sql } from "drizzle-orm";
import { MINUTE, msBetween } from "../../lib/clock";
import { sum } from "../../lib/sum";
import { anyOf, rowsOf, type Store } from "../../store";
import { scanInstances } from "../../store/instances";
import { instances, type Task } from "../../store/schema";
import { TAKER_COLUMNS, takesTasks } from "../autopilot/demand/backlog";

/** A task waits this long for a machine on which it has not failed, so that a free worker is not idle for longer. */
const WAITS_FOR_ANOTHER_MS = 5 * MINUTE;
/** How far into the queue a worker looks, past tasks that are not for it. */
const LOOKAHEAD = 32;

/** A worker with room for more. */
export interface Taker {
  id: number;
  machineId: number | null;
  free: number;
  /** It has a task that may have taken down a worker. */
  hasSuspect: boolean;
}

type Waiting = Pick<Task, "id" | "batchId" | "failedOn" | "strikes"> & { endedAt: string | null };

/** The oldest batch goes first. Both steps walk an index from its start, however long the queue is. */
function readHead({ db }: Store, workload: string, limit: number): Promise<Waiting[]> {
  return rowsOf<Waiting>(
    db,
    sql`
      select task.id, batch.id as "batchId", task.failed_on as "failedOn", task.strikes, to_json(task.ended_at) as "endedAt"
      from (
        select id from batches where workload = ${workload} and ended_at is null and queued > 0 order by id limit ${limit}
      ) as batch, lateral (
        select id, failed_on, strikes, ended_at from tasks
        where batch_id = batch.id and state = 'queued' order by place limit ${limit}
      ) as task
      limit ${limit}`,
  );
}

async function readyMachines({ db }: Store, workload: string): Promise<(number | null)[]> {
  const running = and(eq(instances.workload, workload), eq(instances.state, "running"));
  const rows = await scanInstances(db, [...TAKER_COLUMNS, "machineId", "warning"], running);
  return rows.filter((row) => takesTasks(row) && row.warning === null).map(({ machineId }) => machineId);
}

/** Which worker gets which task. */
export async function chooseTasks<T extends Taker>(locked: Store, workload: string, takers: T[]) {
  const head = await readHead(locked, workload, sum(takers, ({ free }) => free) + LOOKAHEAD);
  const machines = head.some(({ failedOn }) => failedOn) ? await readyMachines(locked, workload) : [];
  const now = locked.clock.now();

  function suits({ failedOn, strikes, endedAt }: Waiting, { machineId, hasSuspect }: Taker): boolean {
    // Tasks that were lost together run apart, so that the one to blame takes no other down again.
    if (strikes > 0 && hasSuspect) return false;
    const hasFailedOn = (machine: number | null) => machine !== null && failedOn?.includes(machine);
    if (!hasFailedOn(machineId) || machines.every(hasFailedOn)) return true;
    return msBetween(new Date(endedAt ?? 0), now) >= WAITS_FOR_ANOTHER_MS;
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
        instance_id = claim."instanceId", boot_id = claim."bootId", dph = claim.dph,
        started_at = ${clock.now().toISOString()}::timestamptz, ended_at = null, seconds = null, exit_code = null, reason = null
      from jsonb_to_recordset(${JSON.stringify(claims)}::text::jsonb)
        as claim(id integer, "instanceId" integer, "bootId" text, dph float8)
      where tasks.id = ${anyOf(claims.map(({ id }) => id))} and tasks.id = claim.id
      returning tasks.id, instance_id as "instanceId", attempts, command, env, timeout_seconds as "timeoutSeconds"`,
  );
}
