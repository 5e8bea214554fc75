import { setImmediate as yieldToOthers } from "node:timers/promises";
import { and, eq, inArray, lt, lte, max, notExists, type SQL, sql } from "drizzle-orm";
import type { PgColumn, PgTable } from "drizzle-orm/pg-core";
import { pruneMarket } from "../core/market/stored";
import type { Feature, Job } from "../core/monitor/jobs";
import { DAY, HOUR, later, MINUTE } from "../lib/clock";
import { type Db, only, prunedThrough, readSettings, type Store } from "../store";
import { badHosts, batches, events, instances, passes, tasks } from "../store/schema";

const BATCH = 1_000;

/** Deletes a little at a time, since the embedded database runs one statement at a time. */
export async function deleteInBatches(db: Db, table: PgTable, key: PgColumn, where: SQL | undefined): Promise<void> {
  const batch = db.select({ key }).from(table).where(where).limit(BATCH);
  while ((await db.delete(table).where(inArray(key, batch)).returning({ key })).length > 0) await yieldToOthers();
}

export async function prune({ db, clock }: Store): Promise<void> {
  const now = clock.now();
  const cutoff = later(now, -(await readSettings(db)).retentionDays * DAY);
  await deleteInBatches(
    db,
    instances,
    instances.id,
    and(eq(instances.teardown, "confirmed"), lt(instances.stateSince, cutoff)),
  );
  const isOld = lt(batches.endedAt, cutoff);
  const oldBatches = db.select({ id: batches.id }).from(batches).where(isOld);
  await deleteInBatches(db, tasks, tasks.id, inArray(tasks.batchId, oldBatches));
  await db.delete(batches).where(isOld);
  await db.delete(passes).where(lt(passes.expiresAt, now));
  await db.delete(badHosts).where(lt(badHosts.expiresAt, now));
  await pruneMarket({ db, clock });

  const { seq } = only(
    await db
      .select({ seq: max(events.seq) })
      .from(events)
      .where(lt(events.at, cutoff)),
  );
  if (seq === null) return;
  // Written first, so that a reader is never sent a log with a hole in it.
  await prunedThrough.write(db, { seq: Math.max(seq, (await prunedThrough.read(db))?.seq ?? 0) });
  // An instance keeps its whole timeline for as long as it is kept itself.
  const ofKeptInstance = db.select({ id: instances.id }).from(instances).where(eq(instances.id, events.instanceId));
  await deleteInBatches(db, events, events.seq, and(lte(events.seq, seq), notExists(ofKeptInstance)));
}

/** The embedded database has no autovacuum, so the space of deleted and rewritten rows would never be used again. */
const VACUUM: Job = {
  name: "vacuum",
  everyMs: 30 * MINUTE,
  run: async ({ db }) => void (await db.execute(sql`vacuum`)),
};

export const retention: Feature = ({ database }) => ({
  jobs: [{ name: "prune", everyMs: HOUR, run: prune }, ...(database.kind === "embedded" ? [VACUUM] : [])],
});
