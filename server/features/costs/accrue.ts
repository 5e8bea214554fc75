import { setImmediate as yieldToOthers } from "node:timers/promises";
import { and, eq, inArray, isNotNull, isNull, lt, ne, or, type SQL, sql } from "drizzle-orm";
import { HOUR } from "../../lib/clock";
import { splitAtMidnight } from "../../lib/days";
import { announceChange, type Db, exclusively, type Store } from "../../store";
import { isLive } from "../../store/instances";
import { costMeters, costs, instances, type Rates } from "../../store/schema";
import { lossOf, ratesOf } from "./rates";

/** A larger fleet takes turns, those booked longest ago first. That still keeps up with Vast's listing of it. */
const INSTANCES_PER_PASS = 250;
/** No transition commits meanwhile. */
const INSTANCES_PER_TRANSACTION = 25;
/** After a long downtime an instance has many days to book, and a statement takes only so many values. */
const ENTRIES_PER_INSERT = 1_000;

type Due = Awaited<ReturnType<typeof readDue>>[number];
type Entry = typeof costs.$inferInsert;

export async function accrueCosts(store: Store): Promise<void> {
  const ids = (await readDue(store.db, store.clock.now())).map((row) => row.id);
  for (let start = 0; start < ids.length; start += INSTANCES_PER_TRANSACTION) {
    await book(store, ids.slice(start, start + INSTANCES_PER_TRANSACTION));
    await yieldToOthers();
  }
  if (ids.length > 0) await announceChange(store.db, "costs");
}

/** Books the time since each one's meter. Meter and entries commit together, so no time is lost or booked twice. */
function book(store: Store, instanceIds: number[]): Promise<void> {
  return exclusively(store, async ({ db, clock }) => {
    const due = await readDue(db, clock.now(), inArray(instances.id, instanceIds));
    if (due.length === 0) return;
    await addEntries(db, due.flatMap(entriesOf));
    await db
      .insert(costMeters)
      .values(due.map((row) => ({ instanceId: row.id, bookedTo: endOf(row), state: row.state, rates: ratesOf(row) })))
      .onConflictDoUpdate({
        target: costMeters.instanceId,
        set: { bookedTo: sql`excluded.booked_to`, state: sql`excluded.state`, rates: sql`excluded.rates` },
      });
    for (const loss of ["failed_boot", "failed_benchmark"] as const) {
      const ids = due.filter((row) => lossOf(row) === loss).map((row) => row.id);
      if (ids.length > 0) await db.update(costs).set({ loss }).where(inArray(costs.instanceId, ids));
    }
  });
}

function readDue(db: Db, now: Date, among?: SQL) {
  const { id, vastId, machineId, workload, gpuName, numGpus, origin, killCode, provenAt, runnerId } = instances;
  const { state, stateSince, vastStatus, dphTotal, dphStorage, measuredRate, benchRate } = instances;
  // A destroy that is sent again, or a teardown that reopens, moves this on, and the time between is then booked.
  const billedTo = sql`coalesce(${instances.destroyAcceptedAt}, ${instances.goneAt}, ${now.toISOString()}::timestamptz)`;
  const bookedTo = sql`coalesce(${costMeters.bookedTo}, ${instances.createSentAt}, ${instances.createdAt})`;
  return db
    .select({
      ...{ id, vastId, machineId, workload, gpuName, numGpus, origin, killCode, provenAt, runnerId },
      ...{ state, stateSince, vastStatus, dphTotal, dphStorage, measuredRate, benchRate },
      bookedTo: bookedTo.mapWith(costMeters.bookedTo),
      billedTo: billedTo.mapWith(costMeters.bookedTo),
      lastState: costMeters.state,
      lastRates: costMeters.rates,
    })
    .from(instances)
    .leftJoin(costMeters, eq(costMeters.instanceId, id))
    .where(
      and(
        among,
        isNotNull(vastId),
        or(isLive, isNull(costMeters.instanceId), lt(costMeters.bookedTo, billedTo), ne(costMeters.state, state)),
      ),
    )
    .orderBy(bookedTo)
    .limit(INSTANCES_PER_PASS);
}

/** A new leader's clock may be behind the last one's. */
const endOf = ({ bookedTo, billedTo }: Due) => (billedTo > bookedTo ? billedTo : bookedTo);

/** The last rates hold until the change of state if there was one, since nothing says when Vast's status changed. */
function entriesOf(row: Due): Entry[] {
  const { id: instanceId, vastId, machineId, workload, gpuName, numGpus } = row;
  const after = ratesOf(row);
  const before = row.lastRates ?? after;
  const end = endOf(row).getTime();
  const changedAt = row.state === row.lastState ? end : row.stateSince.getTime();

  return splitAtMidnight(row.bookedTo.getTime(), end).map(({ day, from, to }) => {
    const cut = Math.min(to, Math.max(from, changedAt));
    const amount = (rate: keyof Rates) => (before[rate] * (cut - from) + after[rate] * (to - cut)) / HOUR;
    return {
      ...{ day, instanceId, vastId, machineId, workload, gpuName, numGpus },
      bookedTo: new Date(to),
      computeEstimate: amount("compute"),
      diskEstimate: amount("disk"),
      stoppedEstimate: amount("stoppedDisk"),
      workingHours: amount("working"),
      units: amount("units"),
    };
  });
}

async function addEntries(db: Db, entries: Entry[]): Promise<void> {
  for (let start = 0; start < entries.length; start += ENTRIES_PER_INSERT) {
    await db
      .insert(costs)
      .values(entries.slice(start, start + ENTRIES_PER_INSERT))
      .onConflictDoUpdate({
        target: [costs.day, costs.instanceId],
        set: {
          bookedTo: sql`excluded.booked_to`,
          computeEstimate: sql`${costs.computeEstimate} + excluded.compute_estimate`,
          diskEstimate: sql`${costs.diskEstimate} + excluded.disk_estimate`,
          stoppedEstimate: sql`${costs.stoppedEstimate} + excluded.stopped_estimate`,
          workingHours: sql`${costs.workingHours} + excluded.working_hours`,
          units: sql`${costs.units} + excluded.units`,
          settled: false,
          closed: false,
        },
      });
  }
}
