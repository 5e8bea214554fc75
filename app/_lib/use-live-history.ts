import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { useLive } from "./live";
import { useClock } from "./use-now";

const SAMPLE_MS = 15_000;
const MAX_TRAIL = 400;

export const RANGES = [
  { value: "1", label: "1h" },
  { value: "24", label: "24h" },
  { value: "168", label: "7d" },
  { value: "720", label: "30d" },
] as const;
export type Range = (typeof RANGES)[number]["value"];

/** Stored history, carried on from the live `current` values (null while there are none), so that nothing polls. */
export function useLiveHistory<Point extends { at: string }>(
  query: { data: { points: Point[] } | undefined; error: { message: string } | null; refetch: () => unknown },
  current: Omit<NoInfer<Point>, "at"> | null,
  hours: number,
) {
  const [trail, setTrail] = useState<Point[]>([]);
  const isLive = useLive(({ connection }) => connection === "live");
  const beat = useClock((now) => Math.ceil(now / SAMPLE_MS) * SAMPLE_MS);

  const sample = useEffectEvent((time: number) => {
    if (!current) return;
    const last = trail.at(-1);
    // The stored history covers what this page missed while asleep or offline.
    if (last && time - Date.parse(last.at) > 10 * SAMPLE_MS) query.refetch();
    const kept = trail.length < MAX_TRAIL ? trail : trail.filter((_, index) => index % 2 === 0);
    setTrail([...kept, { ...current, at: new Date(time).toISOString() } as Point]);
  });
  const sampling = isLive && current !== null;
  useEffect(() => {
    if (sampling) sample(beat);
  }, [beat, sampling]);

  const stored = query.data?.points;
  const data = useMemo(() => {
    if (!stored) return undefined;
    const storedUntil = stored.at(-1)?.at ?? "";
    const points = [...stored, ...trail.filter(({ at }) => at > storedUntil)];
    const from = Date.parse(points.at(-1)?.at ?? "") - hours * 3_600_000;
    return points.filter(({ at }) => Date.parse(at) >= from);
  }, [stored, trail, hours]);
  return { data, error: query.error, refetch: query.refetch };
}
