import { and, eq, type SQL, sql } from "drizzle-orm";
import { who } from "../../core/fleet/orders";
import { Refusal } from "../../lib/errors";
import { groupBy } from "../../lib/group-by";
import { sum } from "../../lib/sum";
import { plural } from "../../lib/text";
import { type Actor, anyOf, appendEvent, type Db, exclusively, type Store } from "../../store";
import { tasks } from "../../store/schema";
import { batchName, getBatch } from "./batches";
import { moveAll, readHolders, readRunning, type Shift, saveEndings, tally } from "./moves";
import { endAttempt } from "./outcomes";
import { driveByTasks } from "./submit";

/** With both, the tasks must be in that batch. */
export interface Selection {
  ids?: number[];
  batchId?: number;
}

async function resolve(db: Db, { ids, batchId }: Selection): Promise<SQL | undefined> {
  const batch = batchId === undefined ? undefined : await getBatch(db, batchId);
  const where = and(batch && eq(tasks.batchId, batch.id), ids && sql`${tasks.id} = ${anyOf(ids)}`);
  const found = new Set(ids && (await db.select({ id: tasks.id }).from(tasks).where(where)).map(({ id }) => id));
  const missing = ids?.find((id) => !found.has(id));
  if (missing === undefined) return where;
  throw new Refusal("NOT_FOUND", `There is no task ${missing}${batch ? ` in batch ${batch.id}` : ""}`);
}

async function record(locked: Store, actor: Actor, action: "cancelled" | "retried", shifts: Shift[]) {
  await tally(locked, shifts);
  const countOf = (some: Shift[]) => sum(some, ({ count }) => count);
  for (const [batchId, ofBatch] of groupBy(shifts, (shift) => shift.batchId)) {
    const batch = await getBatch(locked.db, batchId);
    const reason = `${batchName(batch)}: ${plural(countOf(ofBatch), "task")} ${action} by ${who(actor)}`;
    await appendEvent(locked, actor, { type: "batch", batchId, workload: batch.workload, action, reason });
    if (action === "retried") await driveByTasks(locked, actor, batch.workload);
  }
  return { count: countOf(shifts) };
}

/** A running task's worker ends it at its next sync. Tasks that have ended stay as they are. */
export function cancelTasks(store: Store, actor: Actor, selection: Selection) {
  return exclusively(store, async (locked) => {
    const { db, clock } = locked;
    const where = await resolve(db, selection);
    const reason = `Cancelled by ${who(actor)}`;
    const running = await readRunning(db, where);
    const workers = await readHolders(db, ["machineId"], running);
    const endings = running.map((task) =>
      endAttempt(task, { is: "cancelled", reason }, workers.get(task.instanceId)?.machineId ?? null, clock.now()),
    );
    await saveEndings(db, endings);
    const waiting = await moveAll(db, where, "queued", { state: "cancelled", reason, endedAt: clock.now() });
    return record(locked, actor, "cancelled", [...endings, ...waiting]);
  });
}

/** Each gets all its attempts again. A cancelled task is taken only if its id or its state is named. */
export function retryTasks(
  store: Store,
  actor: Actor,
  { states, ...selection }: Selection & { states?: ("failed" | "cancelled")[] },
) {
  return exclusively(store, async (locked) => {
    const where = await resolve(locked.db, selection);
    const afresh = { failures: 0, losses: 0, strikes: 0, reason: `Retried by ${who(actor)}` };
    const shifts: Shift[] = [];
    for (const from of new Set(states ?? (selection.ids ? (["failed", "cancelled"] as const) : ["failed" as const]))) {
      shifts.push(...(await moveAll(locked.db, where, from, { state: "queued", ...afresh })));
    }
    return record(locked, actor, "retried", shifts);
  });
}
