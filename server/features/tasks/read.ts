import { and, asc, desc, eq, getTableColumns, gt, lt, type SQL } from "drizzle-orm";
import type { Uses } from "../../core/fleet/services";
import { getWorkload } from "../../core/workloads/workloads";
import { iso } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { storable } from "../../lib/text";
import type { Store } from "../../store";
import { isTaskIn, type Scope, withinScope } from "../../store";
import { type Batch, batches, type Task, tasks } from "../../store/schema";
import type { TaskState } from "../../store/shapes/tasks";
import { elapsedOf } from "../autopilot/demand/backlog";
import { getBatch, spentOn, totalOf } from "./batches";
import { estimateBatches } from "./estimate";
import { costOf } from "./outcomes";

const LISTED_LENGTH = 300;

interface Filter {
  workload?: string;
  batchId?: number;
  scope?: Scope;
  limit: number;
}

/** A name or an id that does not exist is an error, so that a slip does not read as an empty queue. */
async function ofBatches({ db }: Store, { workload, batchId, scope }: Filter): Promise<SQL | undefined> {
  return and(
    withinScope(batches.workload, scope),
    workload === undefined ? undefined : eq(batches.workload, (await getWorkload(db, workload)).name),
    batchId === undefined ? undefined : eq(batches.id, (await getBatch(db, batchId)).id),
  );
}

/** What a task runs, with its command and each variable cut at `length`. */
function shownOf({ redact }: Uses<"redact">, { command, env }: Task, length: number) {
  const shown = (text: string) => storable(redact(text), length);
  const variables = Object.entries(env ?? {}).map(([name, value]) => [name, shown(value)] as const);
  return { command: shown(command), env: Object.fromEntries(variables) };
}

/** A command can hold a secret, so only those who may submit one see it. For the others, `length` is null. */
function toTaskView(store: Uses<"redact">, task: Task & { workload: string }, length: number | null) {
  const { id, batchId, workload, place, state, attempts, exitCode, instanceId, startedAt, reason } = task;
  const soFar = state === "running" ? elapsedOf(task, store.clock.now()) : null;
  return {
    ...{ id, batchId, workload, place, state, attempts, exitCode, instanceId, reason },
    startedAt: iso(startedAt),
    endedAt: iso(task.endedAt),
    /** Of the latest attempt. */
    seconds: soFar ?? task.seconds,
    /** Of all attempts. */
    cost: task.cost + costOf(task, soFar ?? 0),
    ...(length === null ? { command: null, env: null } : shownOf(store, task, length)),
  };
}

const selectTasks = ({ db }: Store) =>
  db
    .select({ ...getTableColumns(tasks), workload: batches.workload })
    .from(tasks)
    .innerJoin(batches, eq(batches.id, tasks.batchId));

export async function listTasks(
  store: Uses<"redact">,
  filter: Filter & { state?: TaskState; instanceId?: number; after?: number },
  mayEdit: boolean,
) {
  const { state, instanceId, after = 0, limit } = filter;
  const ofInstance = instanceId === undefined ? undefined : eq(tasks.instanceId, instanceId);
  const rows = await selectTasks(store)
    .where(and(await ofBatches(store, filter), state && isTaskIn(state), ofInstance, gt(tasks.id, after)))
    .orderBy(asc(tasks.id))
    .limit(limit + 1);
  return {
    tasks: rows.slice(0, limit).map((row) => toTaskView(store, row, mayEdit ? LISTED_LENGTH : null)),
    more: rows.length > limit,
  };
}

export async function getTask(store: Store, id: number) {
  const [task] = await selectTasks(store).where(eq(tasks.id, id));
  if (!task) throw new Refusal("NOT_FOUND", `There is no task ${id}`);
  return task;
}

export async function readTask(store: Uses<"redact">, id: number, mayEdit: boolean) {
  const task = await getTask(store, id);
  return {
    ...toTaskView(store, task, mayEdit ? Number.POSITIVE_INFINITY : null),
    maxAttempts: task.maxAttempts,
    timeoutMinutes: task.timeoutSeconds / 60,
    /** The attempts that it has used up. */
    failures: task.failures,
    history: task.history ?? [],
  };
}

function toBatchView(batch: Batch) {
  const { id, name, workload, createdBy, maxAttempts, timeoutMinutes, cost, runs } = batch;
  const { queued, running, succeeded, failed, cancelled } = batch;
  return {
    ...{ id, name, workload, createdBy, maxAttempts, timeoutMinutes, cost },
    createdAt: batch.createdAt.toISOString(),
    endedAt: queued + running > 0 ? null : batch.changedAt.toISOString(),
    total: totalOf(batch),
    counts: { queued, running, succeeded, failed, cancelled },
    meanSeconds: runs > 0 ? batch.runSeconds / runs : null,
    spent: spentOn(batch),
  };
}

export async function listBatches(store: Store, filter: Filter & { before?: number }) {
  const { before, limit } = filter;
  const rows = await store.db
    .select()
    .from(batches)
    .where(and(await ofBatches(store, filter), before === undefined ? undefined : lt(batches.id, before)))
    .orderBy(desc(batches.id))
    .limit(limit + 1);
  const page = rows.slice(0, limit);
  const estimates = await estimateBatches(store, page);
  return {
    batches: page.map((batch) => {
      const estimate = estimates.get(batch.id);
      return {
        ...toBatchView(batch),
        estimatedEndAt: iso(estimate?.endAt ?? null),
        estimatedCost: estimate?.cost ?? null,
      };
    }),
    more: rows.length > limit,
  };
}
