import { and, count, eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import { groupBy } from "../../lib/group-by";
import { announceChange, anyOf, type Db, isTaskIn, type Store } from "../../store";
import { scanInstances } from "../../store/instances";
import { type Instance, instances, type Task, tasks } from "../../store/schema";
import { TASK_STATES, type TaskState } from "../../store/shapes/tasks";

// Whatever changes a task's state holds the event log's lock, and tallies the change in the same transaction.

/** What some moves add to a batch's figures. `from` is null for new tasks. */
export interface Shift {
  batchId: number;
  from: TaskState | null;
  to: TaskState;
  count: number;
  cost?: number;
  /** Of an attempt that shows how long a task takes. */
  runSeconds?: number;
}

const FIGURES = [...TASK_STATES, "runs", "run_seconds", "cost"] as const;
const NO_CHANGE = Object.fromEntries(FIGURES.map((name) => [name, 0])) as Record<(typeof FIGURES)[number], number>;

export async function tally({ db, clock }: Store, shifts: Shift[]): Promise<void> {
  if (shifts.length === 0) return;
  const changes = new Map<number, typeof NO_CHANGE & { id: number }>();
  for (const { batchId: id, from, to, count, cost = 0, runSeconds } of shifts) {
    const change = changes.get(id) ?? { id, ...NO_CHANGE };
    changes.set(id, change);
    if (from) change[from] -= count;
    change[to] += count;
    change.cost += cost;
    if (runSeconds === undefined) continue;
    change.runs += 1;
    change.run_seconds += runSeconds;
  }
  await db.execute(sql`
    update batches set ${sql.raw(FIGURES.map((name) => `${name} = batches.${name} + change.${name}`).join())},
      changed_at = ${clock.now().toISOString()}::timestamptz, ended_at = null
    from jsonb_populate_recordset(null::batches, ${JSON.stringify([...changes.values()])}::text::jsonb) as change
    where batches.id = ${anyOf(changes.keys())} and batches.id = change.id`);
  await announceChange(db, "tasks");
}

/** A task without what it runs, which is the long part. */
export type Status = Omit<Task, "command" | "env">;
const { command: _command, env: _env, ...STATUS_COLUMNS } = getTableColumns(tasks);

export const readRunning = (db: Db, where?: SQL): Promise<Status[]> =>
  db
    .select(STATUS_COLUMNS)
    .from(tasks)
    .where(and(isTaskIn("running"), where));

/** By worker. */
export const readRunningOn = async (db: Db, ids: number[]) =>
  groupBy(await readRunning(db, sql`${tasks.instanceId} = ${anyOf(ids)}`), (task) => task.instanceId);

/** The workers of these tasks, by id. */
export async function readHolders<Name extends keyof Instance>(db: Db, columns: readonly Name[], held: Status[]) {
  const ids = new Set(held.flatMap(({ instanceId }) => instanceId ?? []));
  const rows = await scanInstances(db, ["id", ...columns], sql`${instances.id} = ${anyOf(ids)}`);
  return new Map<number | null, Pick<Instance, Name>>(rows.map((row) => [row.id, row]));
}

/** The end of an attempt. */
export interface Ending extends Shift {
  task: Status;
}

const ENDING_FIELDS = [
  ...["state", "failures", "losses", "strikes", "failedOn", "history"],
  ...["cost", "endedAt", "seconds", "exitCode", "reason"],
] as (keyof Status)[];

/** The caller tallies them, together with whatever else it moves. */
export async function saveEndings(db: Db, endings: Ending[]): Promise<void> {
  if (endings.length === 0) return;
  const rows = endings.map(({ task }) =>
    Object.fromEntries(["id" as const, ...ENDING_FIELDS].map((name) => [toSnakeCase(name), task[name]])),
  );
  await db.execute(sql`
    update tasks set ${sql.raw(
      ENDING_FIELDS.map(toSnakeCase)
        .map((name) => `${name} = ended.${name}`)
        .join(),
    )}
    from jsonb_populate_recordset(null::tasks, ${JSON.stringify(rows)}::text::jsonb) as ended
    where tasks.id = ${anyOf(endings.map(({ task }) => task.id))} and tasks.id = ended.id`);
}

/** Moves any number of tasks that are not running, without reading them. The caller tallies them. */
export async function moveAll(
  db: Db,
  where: SQL | undefined,
  from: Exclude<TaskState, "running">,
  change: Partial<Task> & { state: TaskState },
): Promise<Shift[]> {
  const moved = db.$with("moved").as(
    db
      .update(tasks)
      .set(change)
      .where(and(where, eq(tasks.state, from)))
      .returning({ batchId: tasks.batchId }),
  );
  const rows = await db
    .with(moved)
    .select({ batchId: moved.batchId, count: count() })
    .from(moved)
    .groupBy(moved.batchId);
  return rows.map((row) => ({ ...row, from, to: change.state }));
}
