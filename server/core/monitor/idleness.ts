import { MINUTE, msBetween, SECOND } from "../../lib/clock";
import { groupBy } from "../../lib/group-by";
import { spanInWords } from "../../lib/text";
import { appendEvent, exclusively, MONITOR, type Store } from "../../store";
import { markRecovered, setGpuUse, setIdleSince } from "../../store/instances";
import { DEFAULT_DEADLINES } from "../../store/shapes/states";
import { GPU_IN_USE } from "../../store/shapes/vitals";
import type { Uses } from "../fleet/services";
import { type Circumstances, hasFreshHeartbeat, type Lull, type Watched } from "./findings";
import { deadlinesApply } from "./knowledge";

/** With a busy GPU, a counter must stand still for this many of its usual gaps. */
const GAPS_OF_A_STALL = 10;

type Seen = Pick<Circumstances, "now" | "graceMs" | "knowledge">;
interface Look {
  row: Watched;
  use: NonNullable<Watched["gpuUse"]>;
  /** The oldest of the readings that it rests on. */
  at: Date;
}

const latest = (...times: (Date | number | null | undefined)[]) =>
  new Date(Math.max(...times.flatMap((time) => time?.valueOf() ?? [])));

/** Null if it is not expected to work, or its container is not known to be up. */
function lookAt(row: Watched, seen: Seen): Look | null {
  const track = row.vastId === null ? undefined : seen.knowledge.tracks.get(row.vastId);
  const isBeating = hasFreshHeartbeat(row, seen);
  const listed = track?.listing?.status === "running" ? track.listing : null;
  if (!listed && !isBeating) return null;
  const vasts = listed?.gpuUtil ?? null;
  const readings = [vasts, isBeating ? row.vitals?.gpuUtil : null].flatMap((percent) => percent ?? []);
  const isBusy = readings.some((percent) => percent >= GPU_IN_USE);

  // An image that never reports stays in `loading`. Its job has begun once it uses the GPU, or long after any boot.
  const isLate = msBetween(row.stateSince, seen.now) > DEFAULT_DEADLINES.loading * SECOND;
  const worksSilently = row.state === "loading" && !row.starting && (isBusy || isLate || row.gpuUse !== null);
  if (row.state !== "running" && row.state !== "draining" && !worksSilently) return null;

  const needsWorker = vasts === null || row.counted !== null;
  const times = [vasts !== null && track?.seenAt, needsWorker && row.lastHeartbeatAt].flatMap((time) => time || []);
  const at = new Date(Math.min(seen.now.getTime(), ...times.map(Number)));
  return { row, use: readings.length > 0 && !isBusy ? "unused" : "used", at };
}

function lullOf({ row, use, at }: Look): Lull | null {
  const { gpuUse, gpuUseSince, finishedAt, usualGapMs, vitals } = row;
  // A GPU that wakes has taken a new task, however long the counter stood still before.
  if (use !== gpuUse) return null;
  const since = latest(gpuUseSince, finishedAt, use === "unused" ? vitals?.busyAt : null);
  const ms = msBetween(since, at);
  if (use === "unused") return { since, ms, sign: "its GPU is unused" };
  if (usualGapMs === null || ms < GAPS_OF_A_STALL * usualGapMs) return null;
  return { since, ms, sign: `its counter stands still, though it used to rise within ${spanInWords(usualGapMs)}` };
}

/** Leaves out as many as are kept warm: those that look most like waiting, and of those the pinned ones first. */
async function withoutTheWarm(store: Uses<"hooks">, looks: Look[]): Promise<Look[]> {
  const running = groupBy(
    looks.filter(({ row }) => row.state === "running"),
    ({ row }) => row.workload,
  );
  const warm = await store.hooks.keptWarm(store, new Map([...running].map(([name, { length }]) => [name, length])));
  const order = (a: Look, b: Look) =>
    Number(b.use === "unused") - Number(a.use === "unused") ||
    Number(b.row.pinned) - Number(a.row.pinned) ||
    Number(a.row.idleSince !== null) - Number(b.row.idleSince !== null) ||
    a.row.id - b.row.id;
  const excused = new Set([...warm].flatMap(([name, count]) => running.get(name)?.sort(order).slice(0, count) ?? []));
  return looks.filter((look) => !excused.has(look));
}

/** Keeps each worker's idle clock and mark, in the database and in `rows`. Gives the lulls, by instance. */
export async function watchIdleness(store: Uses<"hooks">, rows: Watched[], seen: Seen, warnMinutes: number) {
  const lulls = new Map<number, Lull>();
  if (!deadlinesApply(seen.knowledge)) return lulls;
  const watched = await withoutTheWarm(
    store,
    rows.flatMap((row) => lookAt(row, seen) ?? []),
  );
  const looks = new Map(watched.map((look) => [look.row, look]));

  for (const row of rows) {
    const look = looks.get(row);
    const lull = look && lullOf(look);
    if (lull) lulls.set(row.id, lull);
    // Under a short limit the alert still comes first.
    const warnMs = Math.min(warnMinutes, (row.limits.idleMinutes ?? Number.POSITIVE_INFINITY) / 2) * MINUTE;
    // The clock of a marked one can start over without its having worked, after downtime.
    const hasWorked = row.idleSince !== null && latest(row.finishedAt, row.vitals?.busyAt, 0) > row.idleSince;
    const staysIdle = row.idleSince !== null && look?.use === "unused" && !hasWorked;
    const idle = lull && (lull.ms >= warnMs || staysIdle) ? lull : null;
    if (Boolean(idle) !== Boolean(row.idleSince)) await mark(store, row, idle);
  }

  const gpuUseOf = (row: Watched) => looks.get(row)?.use ?? null;
  const changed = rows.filter((row) => gpuUseOf(row) !== row.gpuUse);
  for (const [use, alike] of groupBy(changed, gpuUseOf)) await setGpuUse(store, alike, use);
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
