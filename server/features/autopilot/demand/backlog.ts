import { and, desc, eq, gte, isNotNull, max, or, sql } from "drizzle-orm";
import { FAULT_COLUMNS, isReady } from "../../../core/fleet/faults";
import { bootHoursOf } from "../../../core/market/estimate";
import { msBetween, SECOND } from "../../../lib/clock";
import { median } from "../../../lib/median";
import { sum } from "../../../lib/sum";
import { type Db, isOpenBatch, isTaskIn, only, readOpenBatches, type Store } from "../../../store";
import {
  batches,
  type DemandRow,
  type Instance,
  instances,
  type Task,
  tasks,
  type Workload,
} from "../../../store/schema";
import { scriptCan } from "../../../store/shapes/abilities";
import { BOOTING_STATES } from "../../../store/shapes/states";

const BOOTS_CONSIDERED = 20;

export const TAKER_COLUMNS = [...FAULT_COLUMNS, "scriptVersion"] as const;

type Taker = Pick<Instance, (typeof TAKER_COLUMNS)[number]>;

export const isStarting = ({ state, vitals }: Taker) =>
  BOOTING_STATES.includes(state) || (state === "running" && vitals?.health === "starting");

export const takesTasks = (row: Taker) => isReady(row) && scriptCan(row, "tasks");

/** Why a new rental of this workload would take no task, or null. */
export function whyNoTakers({ name, onstart }: Workload): string | null {
  if (!onstart || onstart.includes("worker.sh")) return null;
  return `Only the worker script takes tasks, and the onstart of ${name} does not run worker.sh. Clear it, or name worker.sh in a comment there if the image runs it.`;
}

/** The queue's own figures, and when they last changed. */
export async function countTasks(db: Db, workload: string) {
  const total = (column: typeof batches.queued | typeof batches.running) =>
    sql`coalesce(sum(${column}), 0)`.mapWith(Number);
  const lastEnd = db
    .select({ at: max(batches.endedAt) })
    .from(batches)
    .where(eq(batches.workload, workload));
  const changedAt = sql<Date | null>`coalesce(max(${batches.changedAt}), (${lastEnd}))`.mapWith(batches.changedAt);
  return only(
    await db
      .select({ queued: total(batches.queued), running: total(batches.running), changedAt })
      .from(batches)
      .where(and(eq(batches.workload, workload), isOpenBatch)),
  );
}

/** Nothing reports the queue's figures, so they are never out of date. */
export async function withTaskCounts(db: Db, row: DemandRow): Promise<DemandRow> {
  if (row.source !== "tasks") return row;
  const { queued, running, changedAt } = await countTasks(db, row.workload);
  return { ...row, queued, running, reportedAt: changedAt, idleSince: queued + running > 0 ? null : changedAt };
}

/** From the order to the first task. Until one has been measured, an estimate. */
async function readBootSeconds(db: Db, workload: Workload): Promise<number> {
  const { createdAt, provenAt } = instances;
  const boots = await db
    .select({ createdAt, provenAt })
    .from(instances)
    .where(and(eq(instances.workload, workload.name), eq(instances.origin, "deployed"), isNotNull(provenAt)))
    .orderBy(desc(instances.id))
    .limit(BOOTS_CONSIDERED);
  const measured = median(boots.flatMap((boot) => (boot.provenAt ? msBetween(boot.createdAt, boot.provenAt) : [])));
  return measured === null ? bootHoursOf(workload) * 3600 : Math.max(1, measured / SECOND);
}

/** Earlier batches may have run other commands, so only those that overlap an open one say how long a task takes. */
async function readRuns(db: Db, workload: string, since: Date) {
  const { runs, runSeconds, succeeded } = batches;
  const rows = await db
    .select({ runs, runSeconds, succeeded })
    .from(batches)
    .where(and(eq(batches.workload, workload), or(isOpenBatch, gte(batches.endedAt, since))));
  const total = (name: "runs" | "runSeconds" | "succeeded") => sum(rows, (row) => row[name]);
  return { runs: total("runs"), runSeconds: total("runSeconds"), succeeded: total("succeeded") };
}

/** The seconds since a running task was claimed. */
export const elapsedOf = ({ startedAt }: Pick<Task, "startedAt">, now: Date) =>
  Math.max(0, msBetween(startedAt ?? now, now) / SECOND);

/** All that is known of the work that a workload has left. */
export async function readBacklog({ db, clock }: Store, workload: Workload) {
  const now = clock.now();
  const open = await readOpenBatches(db, eq(batches.workload, workload.name));
  const running = await db
    .select({ batchId: tasks.batchId, instanceId: tasks.instanceId, startedAt: tasks.startedAt })
    .from(tasks)
    .innerJoin(batches, eq(batches.id, tasks.batchId))
    .where(and(isTaskIn("running"), eq(batches.workload, workload.name)));
  return {
    open,
    queued: sum(open, (batch) => batch.queued),
    running: running.map((task) => ({ ...task, elapsed: elapsedOf(task, now) })),
    runs: await readRuns(db, workload.name, open[0]?.createdAt ?? now),
    slots: workload.taskSlots,
    bootSeconds: await readBootSeconds(db, workload),
  };
}
export type Backlog = Awaited<ReturnType<typeof readBacklog>>;
