import { later, latest, MINUTE, msBetween } from "../../lib/clock";
import { spanInWords } from "../../lib/text";
import { appendEvent, exclusively, MONITOR, type Store } from "../../store";
import { type IdleClock, markRecovered, setIdleClocks, setIdleSince } from "../../store/instances";
import type { Uses } from "../fleet/services";
import type { Lull, Watched } from "./findings";
import { deadlinesApply } from "./knowledge";
import { type Look, lookAtAll, type Seen } from "./looks";

/** With a busy GPU, a counter must stand still for this many of its usual gaps. */
const GAPS_OF_A_STALL = 10;

const lastSignOfWork = ({ gpuUse, gpuUseSince, finishedAt, vitals }: Watched) =>
  latest(gpuUseSince, finishedAt, gpuUse === "unused" ? vitals?.busyAt : null);

/** The row's clock after this look, or null if it runs on as it is. */
function nextClock(row: Watched, look: Look | undefined, now: Date): IdleClock | null {
  const { gpuUse, gpuUseSince, warmSince } = row;
  const [use, isWarm] = [look?.use ?? null, look?.isWarm ?? false];
  // A GPU that wakes has taken a new task, however long the counter stood still before.
  if (use !== gpuUse) return { gpuUse: use, gpuUseSince: now, warmSince: isWarm ? now : null };
  if (isWarm === (warmSince !== null)) return null;
  if (isWarm) return { gpuUse, gpuUseSince, warmSince: now };
  // It only stood still while warm. Starting over would let each empty queue hide a hung worker.
  const since = lastSignOfWork(row);
  return { gpuUse, gpuUseSince: later(since, msBetween(latest(since, warmSince), now)), warmSince: null };
}

function lullOf({ row, use, at, isWarm }: Look): Lull | null {
  if (isWarm) return null;
  const since = lastSignOfWork(row);
  const ms = msBetween(since, at);
  if (use === "unused") return { since, ms, sign: "its GPU is unused" };
  const { usualGapMs } = row;
  if (usualGapMs === null || ms < GAPS_OF_A_STALL * usualGapMs) return null;
  return { since, ms, sign: `its counter stands still, though it used to rise within ${spanInWords(usualGapMs)}` };
}

/** A mark outlasts downtime, which restarts the clock, and a short spell of being kept warm. */
function staysIdle({ row, use }: Look, now: Date, warnMs: number): boolean {
  const { idleSince, finishedAt, vitals, warmSince } = row;
  if (!idleSince || use !== "unused" || latest(finishedAt, vitals?.busyAt) > idleSince) return false;
  return warmSince === null || msBetween(warmSince, now) < warnMs;
}

/** Keeps each worker's idle clock and mark, in the database and in `rows`. Gives the lulls, by instance. */
export async function watchIdleness(store: Uses<"hooks">, rows: Watched[], seen: Seen, warnMinutes: number) {
  const lulls = new Map<number, Lull>();
  if (!deadlinesApply(seen.knowledge)) return lulls;
  const looks = await lookAtAll(store, rows, seen);
  const changed = rows.flatMap((row) => {
    const clock = nextClock(row, looks.get(row), seen.now);
    return clock ? Object.assign(row, clock) : [];
  });
  await setIdleClocks(store.db, changed);

  for (const row of rows) {
    const look = looks.get(row);
    const lull = look && lullOf(look);
    if (lull) lulls.set(row.id, lull);
    // Under a short limit the alert still comes first.
    const warnMs = Math.min(warnMinutes, (row.limits.idleMinutes ?? Number.POSITIVE_INFINITY) / 2) * MINUTE;
    if (lull && lull.ms >= warnMs) {
      if (!row.idleSince) await mark(store, row, lull);
    } else if (row.idleSince && !(look && staysIdle(look, seen.now, warnMs))) await mark(store, row, null);
  }
  return lulls;
}

function mark(store: Store, row: Watched, lull: Lull | null): Promise<void> {
  return exclusively(store, async (locked) => {
    const idleSince = lull?.since ?? null;
    if ((await setIdleSince(locked.db, row, idleSince)).length === 0) return;
    row.idleSince = idleSince;
    if (!lull) await markRecovered(locked, row);
    const reason = lull ? `Idle for ${spanInWords(lull.ms)}: ${lull.sign}` : "It is no longer idle";
    await appendEvent(locked, MONITOR, { type: "note", instanceId: row.id, reason });
  });
}
