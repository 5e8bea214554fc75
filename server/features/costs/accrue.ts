import { setImmediate as yieldToOthers } from "node:timers/promises";
import { inArray, sql } from "drizzle-orm";
import { announceChange, type Db, exclusively, type Store } from "../../store";
import { costMeters, costs, instances } from "../../store/schema";
import { type Due, type Entry, endOf, entriesOf, idleEntriesOf, readDue } from "./entries";
import { lossOf, ratesOf } from "./rates";

/** A larger fleet takes turns, those booked longest ago first. That still keeps up with Vast's listing of it. */
const INSTANCES_PER_PASS = 250;
/** No transition commits meanwhile. */
const INSTANCES_PER_TRANSACTION = 25;
/** After a long downtime an instance has many days to book, and a statement takes only so many values. */
const ENTRIES_PER_INSERT = 1_000;

export async function accrueCosts(store: Store): Promise<void> {
  const ids = (await readDue(store, undefined, INSTANCES_PER_PASS)).map((row) => row.id);
  for (let start = 0; start < ids.length; start += INSTANCES_PER_TRANSACTION) {
    await book(store, ids.slice(start, start + INSTANCES_PER_TRANSACTION));
    await yieldToOthers();
  }
  if (ids.length > 0) await announceChange(store.db, "costs");
}

/** Books the time since each one's meter. Meter and entries commit together, so no time is lost or booked twice. */
function book(store: Store, instanceIds: number[]): Promise<void> {
  return exclusively(store, async (locked) => {
    const { db } = locked;
    const due = await readDue(locked, inArray(instances.id, instanceIds));
    if (due.length === 0) return;
    await addEntries(db, due.flatMap(entriesOf));
    await addEntries(db, due.flatMap(idleEntriesOf));
    // A counter's first reading covers the time that was estimated before it.
    const nowCounting = due.filter((row) => row.counted !== null && row.lastCounted === null).map((row) => row.id);
    if (nowCounting.length > 0)
      await db.update(costs).set({ estimatedUnits: 0 }).where(inArray(costs.instanceId, nowCounting));
    await db
      .insert(costMeters)
      .values(due.map(meterOf))
      .onConflictDoUpdate({
        target: costMeters.instanceId,
        set: {
          bookedTo: sql`excluded.booked_to`,
          state: sql`excluded.state`,
          rates: sql`excluded.rates`,
          counted: sql`excluded.counted`,
          idleTo: sql`excluded.idle_to`,
        },
      });
    for (const loss of ["failed_boot", "failed_benchmark"] as const) {
      const ids = due.filter((row) => lossOf(row) === loss).map((row) => row.id);
      if (ids.length > 0) await db.update(costs).set({ loss }).where(inArray(costs.instanceId, ids));
    }
  });
}

function meterOf(row: Due): typeof costMeters.$inferInsert {
  const { id: instanceId, state, counted, idleSince, idleTo } = row;
  const bookedTo = endOf(row);
  return { instanceId, bookedTo, state, rates: ratesOf(row), counted, idleTo: idleSince ? bookedTo : idleTo };
}

async function addEntries(db: Db, entries: Entry[]): Promise<void> {
  for (let start = 0; start < entries.length; start += ENTRIES_PER_INSERT) {
    await db
      .insert(costs)
      .values(entries.slice(start, start + ENTRIES_PER_INSERT))
      .onConflictDoUpdate({
        target: [costs.day, costs.instanceId],
        set: {
          bookedTo: sql`greatest(${costs.bookedTo}, excluded.booked_to)`,
          computeEstimate: sql`${costs.computeEstimate} + excluded.compute_estimate`,
          diskEstimate: sql`${costs.diskEstimate} + excluded.disk_estimate`,
          stoppedEstimate: sql`${costs.stoppedEstimate} + excluded.stopped_estimate`,
          workingHours: sql`greatest(0, ${costs.workingHours} + excluded.working_hours)`,
          idleEstimate: sql`${costs.idleEstimate} + excluded.idle_estimate`,
          estimatedUnits: sql`greatest(0, ${costs.estimatedUnits} + excluded.estimated_units)`,
          units: sql`${costs.units} + excluded.units`,
          settled: false,
          closed: false,
        },
      });
  }
}
