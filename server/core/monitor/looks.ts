import { MINUTE, msBetween, SECOND } from "../../lib/clock";
import { groupBy } from "../../lib/group-by";
import { DEFAULT_DEADLINES } from "../../store/shapes/states";
import { GPU_IN_USE } from "../../store/shapes/vitals";
import type { Uses } from "../fleet/services";
import { type Circumstances, hasFreshHeartbeat, type Watched } from "./findings";
import { trackOf } from "./knowledge";

/** A worker that finished something this lately has a task, even with its GPU unused. */
const LATELY_MS = MINUTE;

export type Seen = Pick<Circumstances, "now" | "graceMs" | "knowledge">;

/** What a worker's GPU is doing now. */
export interface Look {
  row: Watched;
  use: NonNullable<Watched["gpuUse"]>;
  /** The oldest of the readings that it rests on. */
  at: Date;
  /** The scaler keeps it with no work for it. */
  isWarm: boolean;
}

/** Null if it is not expected to work, or its container is not known to be up. */
function lookAt(row: Watched, seen: Seen): Look | null {
  const track = trackOf(row, seen.knowledge);
  const isBeating = hasFreshHeartbeat(row, seen);
  const listed = track?.listing?.status === "running" ? track.listing : null;
  if (!listed && !isBeating) return null;
  const vasts = listed?.gpuUtil ?? null;
  const readings = [vasts, isBeating ? row.vitals?.gpuUtil : null].filter((percent) => typeof percent === "number");
  const isBusy = readings.some((percent) => percent >= GPU_IN_USE);

  // An image that never reports stays in `loading`. Its job has begun once it uses the GPU, or long after any boot.
  const isLate = msBetween(row.stateSince, seen.now) > DEFAULT_DEADLINES.loading * SECOND;
  const worksSilently = row.state === "loading" && !row.starting && (isBusy || isLate || row.gpuUse !== null);
  if (row.state !== "running" && row.state !== "draining" && !worksSilently) return null;

  // A silent worker's counter is unknown. Its heartbeat deadline ends it, where it has one.
  const needsWorker = vasts === null || row.linkTrouble !== null || (row.counted !== null && row.deadlineAt !== null);
  const times = [vasts !== null && track?.seenAt, needsWorker && row.lastHeartbeatAt].filter(Boolean);
  const at = new Date(Math.min(seen.now.getTime(), ...times.map(Number)));
  return { row, use: readings.length > 0 && !isBusy ? "unused" : "used", at, isWarm: false };
}

/** A look at each worker that should be working. The warm ones are those that seem to wait, the pinned ones first. */
export async function lookAtAll(store: Uses<"hooks">, rows: Watched[], seen: Seen): Promise<Map<Watched, Look>> {
  const looks = rows.map((row) => lookAt(row, seen)).filter((look) => look !== null);
  const isBusy = ({ row, use }: Look) =>
    use === "used" || (row.finishedAt !== null && msBetween(row.finishedAt, seen.now) < LATELY_MS);
  const running = groupBy(
    looks.filter(({ row }) => row.state === "running"),
    ({ row }) => row.workload,
  );
  const crews = [...running].map(
    ([name, crew]) => [name, { workers: crew.length, busy: crew.filter(isBusy).length }] as const,
  );
  const order = (a: Look, b: Look) =>
    Number(isBusy(a)) - Number(isBusy(b)) ||
    Number(b.row.pinned) - Number(a.row.pinned) ||
    Number(a.row.idleSince !== null) - Number(b.row.idleSince !== null) ||
    a.row.id - b.row.id;
  for (const [name, count] of await store.hooks.keptWarm(store, new Map(crews))) {
    for (const look of running.get(name)?.sort(order).slice(0, count) ?? []) look.isWarm = true;
  }
  return new Map(looks.map((look) => [look.row, look]));
}
