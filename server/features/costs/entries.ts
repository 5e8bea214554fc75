import { and, eq, isNotNull, isNull, lt, ne, or, type SQL, sql } from "drizzle-orm";
import { readInventory } from "../../core/fleet/account";
import { HOUR, latest, SECOND } from "../../lib/clock";
import { splitAtMidnight } from "../../lib/days";
import type { Store } from "../../store";
import { isLive } from "../../store/instances";
import { costMeters, type costs, instances, type Rates } from "../../store/schema";
import { isDown } from "../../vast/types";
import { ratesOf } from "./rates";

export type Due = Awaited<ReturnType<typeof readDue>>[number];
export type Entry = typeof costs.$inferInsert;

/** The instances that have time to book, those booked longest ago first. */
export async function readDue(store: Store, among: SQL | undefined, most = Number.MAX_SAFE_INTEGER) {
  const { id, vastId, machineId, workload, gpuName, numGpus, origin, killCode, provenAt, runnerId } = instances;
  const { state, stateSince, vastStatus, dphTotal, dphStorage, benchRate, counted, idleSince } = instances;
  const { lastHeartbeatAt, selfStopSeconds, stateCause } = instances;
  const now = sql`${store.clock.now().toISOString()}::timestamptz`;
  // Whether a silent worker has stopped itself is unknown until Vast's list has been read.
  const selfStopAt = sql`${lastHeartbeatAt} + ${selfStopSeconds} * interval '1 second'`;
  const knownTo = (await readInventory(store)).known ? now : sql`least(${now}, ${selfStopAt})`;
  // A destroy that is sent again, or a teardown that reopens, moves this on, and the time between is then booked.
  const billedTo = sql`coalesce(${instances.destroyAcceptedAt}, ${instances.goneAt}, ${knownTo})`;
  const bookedTo = sql`coalesce(${costMeters.bookedTo}, ${instances.createSentAt}, ${instances.createdAt})`;
  return store.db
    .select({
      ...{ id, vastId, machineId, workload, gpuName, numGpus, origin, killCode, provenAt, runnerId },
      ...{ state, stateSince, vastStatus, dphTotal, dphStorage, benchRate, counted, idleSince },
      ...{ lastHeartbeatAt, selfStopSeconds, stateCause },
      bookedTo: bookedTo.mapWith(costMeters.bookedTo),
      billedTo: billedTo.mapWith(costMeters.bookedTo),
      lastState: costMeters.state,
      lastRates: costMeters.rates,
      lastCounted: costMeters.counted,
      idleTo: costMeters.idleTo,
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
    .limit(most);
}

/** A new leader's clock may be behind the last one's. */
export const endOf = ({ bookedTo, billedTo }: Due) => (billedTo > bookedTo ? billedTo : bookedTo);

function blankEntry({ id: instanceId, vastId, machineId, workload, gpuName, numGpus }: Due, day: string, to: number) {
  const nothing = { computeEstimate: 0, diskEstimate: 0, stoppedEstimate: 0, workingHours: 0, units: 0 };
  return { day, instanceId, vastId, machineId, workload, gpuName, numGpus, bookedTo: new Date(to), ...nothing };
}

/** Nothing says when Vast's status changed, so the last rates hold until the change of state, or a self-stop. */
function changedAt(row: Due): number {
  const { state, lastState, stateSince, vastStatus, lastHeartbeatAt, selfStopSeconds } = row;
  const moved = (state === lastState ? endOf(row) : stateSince).getTime();
  if (!isDown(vastStatus) || !lastHeartbeatAt || selfStopSeconds === null) return moved;
  return Math.min(moved, lastHeartbeatAt.getTime() + selfStopSeconds * SECOND);
}

/** The time since its meter, day by day. */
export function entriesOf(row: Due): Entry[] {
  const after = ratesOf(row);
  const before = row.lastRates ?? after;
  const [start, end] = [row.bookedTo.getTime(), endOf(row).getTime()];
  const newUnits = (row.counted ?? 0) - (row.lastCounted ?? 0);

  return splitAtMidnight(start, end).map(({ day, from, to }) => {
    const cut = Math.min(to, Math.max(from, changedAt(row)));
    const amount = (rate: keyof Rates) => (before[rate] * (cut - from) + after[rate] * (to - cut)) / HOUR;
    return {
      ...blankEntry(row, day, to),
      computeEstimate: amount("compute"),
      diskEstimate: amount("disk"),
      stoppedEstimate: amount("stoppedDisk"),
      workingHours: amount("working"),
      units: newUnits * (end > start ? (to - from) / (end - start) : 1),
      estimatedUnits: row.counted === null ? amount("units") : 0,
    };
  });
}

/** Idleness is known only after it has lasted, so these take back time that `entriesOf` has booked as work. */
export function idleEntriesOf(row: Due): Entry[] {
  const { idleSince, idleTo, state, stateSince } = row;
  if (!idleSince) return [];
  const [start, end] = [latest(idleSince, idleTo).getTime(), endOf(row).getTime()];
  const workedTo = state === "running" ? end : stateSince.getTime();
  const { units } = ratesOf({ ...row, state: "running" });

  return splitAtMidnight(Math.min(start, end), end).map(({ day, from, to }) => {
    const hoursAtWork = Math.max(0, Math.min(to, workedTo) - from) / HOUR;
    return {
      ...blankEntry(row, day, to),
      idleEstimate: (row.dphTotal * (to - from)) / HOUR,
      workingHours: -hoursAtWork,
      estimatedUnits: -units * hoursAtWork,
    };
  });
}
