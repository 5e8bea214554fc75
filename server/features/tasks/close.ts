import { and, not, sql } from "drizzle-orm";
import type { Uses } from "../../core/fleet/services";
import { msBetween } from "../../lib/clock";
import { groupBy } from "../../lib/group-by";
import { sum } from "../../lib/sum";
import { dollars, spanInWords } from "../../lib/text";
import {
  announceChange,
  appendEvent,
  defineRecord,
  exclusively,
  hasTasksLeft,
  isOpenBatch,
  MONITOR,
  type Store,
} from "../../store";
import { type Batch, batches } from "../../store/schema";
import { batchName, spentOn } from "./batches";

/** What each workload with an open batch had spent in all, when its batches were last charged. */
const charged = defineRecord<{ marks: [workload: string, dollars: number][] }>("batchSpending");

/** Shares what each workload has spent since the last time among its batches, by their running tasks. */
export async function chargeBatches(store: Uses<"hooks">, open: Batch[]): Promise<void> {
  const before = new Map((await charged.read(store.db))?.marks);
  const marks: [string, number][] = [];
  const shares: { id: number; spent: number }[] = [];
  for (const [workload, own] of groupBy(open, (batch) => batch.workload)) {
    const total = await store.hooks.boundByWorkload(store, workload);
    marks.push([workload, total]);
    const added = total - (before.get(workload) ?? total);
    const running = sum(own, (batch) => batch.running);
    // With none running, the fleet boots or waits for the batch that is next.
    if (running === 0) shares.push({ id: own[0].id, spent: added });
    else for (const batch of own) shares.push({ id: batch.id, spent: (added * batch.running) / running });
  }
  if (marks.every(([workload, total]) => before.get(workload) === total)) return;
  await exclusively(store, async ({ db }) => {
    await db.execute(sql`
      update batches set spent = greatest(0, batches.spent + share.spent)
      from jsonb_to_recordset(${JSON.stringify(shares.filter(({ spent }) => spent !== 0))}::text::jsonb)
        as share(id integer, spent float8)
      where batches.id = share.id`);
    await charged.write(db, { marks });
    await announceChange(db, "tasks");
  });
}

function summary(batch: Batch): string {
  const counts = (["succeeded", "failed", "cancelled"] as const)
    .filter((state) => batch[state] > 0)
    .map((state) => `${batch[state]} ${state}`);
  const took = spanInWords(msBetween(batch.createdAt, batch.changedAt));
  return `${batchName(batch)} has ended: ${counts.join(", ")}. It took ${took}, and cost ${dollars(spentOn(batch))}.`;
}

/** Announces each batch that has no task left, once. */
export function closeBatches(store: Store): Promise<void> {
  return exclusively(store, async (locked) => {
    const { db } = locked;
    const ended = await db
      .update(batches)
      .set({ endedAt: sql`${batches.changedAt}` })
      .where(and(isOpenBatch, not(hasTasksLeft)))
      .returning();
    for (const batch of ended) {
      const { id: batchId, workload, failed } = batch;
      const reason = summary(batch);
      await appendEvent(locked, MONITOR, { type: "batch", batchId, workload, action: "ended", failed, reason });
    }
    // What a workload spends between two batches is for neither.
    const busy = await db.selectDistinct({ name: batches.workload }).from(batches).where(isOpenBatch);
    const marks = ((await charged.read(db))?.marks ?? []).filter(([name]) => busy.some((each) => each.name === name));
    await charged.write(db, { marks });
  });
}
