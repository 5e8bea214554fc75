import { msBetween, SECOND } from "../../lib/clock";
import { spanInWords } from "../../lib/text";
import type { Instance } from "../../store/schema";
import type { FetchTrend } from "../../store/shapes/vitals";

export const DOWNLOAD_COLUMNS = ["state", "stateSince", "deadlineAt", "deadlines", "progress", "fetchTrend"] as const;
type Downloading = Pick<Instance, (typeof DOWNLOAD_COLUMNS)[number]>;

/** The span of its recent speed, as a share of the deadline. */
const WINDOW_SHARE = 0.05;
const RISES_OF_A_GAUGE = 3;
/**
 * After what share of its deadline a download is judged, and how many times faster it may yet become. Progress that
 * has hardly moved may be a milestone, written before one long step.
 */
const PATIENCE = { gauge: { after: 0.25, speedUp: 2 }, milestone: { after: 0.5, speedUp: 10 } };

export function trendWith({ fetchTrend, progress: before, deadlines }: Downloading, progress: number, now: Date) {
  const mark: [number, number] = [now.getTime(), progress];
  const { rises, fell, marks }: FetchTrend = fetchTrend ?? { rises: 0, fell: false, marks: [mark, mark] };
  const isMarkDue = mark[0] - marks[1][0] >= WINDOW_SHARE * deadlines.registered * SECOND;
  return {
    rises: rises + Number(before !== null && progress > before),
    fell: fell || (before !== null && progress < before),
    marks: isMarkDue ? [marks[1], mark] : marks,
  } satisfies FetchTrend;
}

/** Why a download cannot finish by its deadline, or null if it may. */
export function whyHopeless(row: Downloading, now: Date): string | null {
  const { state, stateSince, deadlineAt, progress, fetchTrend: trend } = row;
  if (state !== "registered" || !deadlineAt || !progress || !trend || trend.fell) return null;
  const { after, speedUp } = PATIENCE[trend.rises >= RISES_OF_A_GAUGE ? "gauge" : "milestone"];
  const [spentMs, leftMs] = [msBetween(stateSince, now), msBetween(now, deadlineAt)];
  if (spentMs < after * (spentMs + leftMs)) return null;
  const [markedAt, marked] = trend.marks[0];
  const speed = Math.max(progress / spentMs, (progress - marked) / Math.max(1, now.getTime() - markedAt));
  if (progress + speedUp * speed * leftMs >= 1) return null;
  const done = `${Number((100 * progress).toPrecision(2))}% after ${spanInWords(spentMs)}`;
  return `Its download is too slow: ${done}, with ${spanInWords(leftMs)} left`;
}

/** The speed that its progress shows. Null if that, or the size of the download, is unknown. */
export function fetchMegabits({ progress, stateSince, fetchTrend }: Downloading, dataGb: number, now: Date) {
  if (!progress || !dataGb || fetchTrend?.fell) return null;
  return (progress * dataGb * 8000) / (msBetween(stateSince, now) / SECOND);
}
