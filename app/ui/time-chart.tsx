"use client";
import { Suspense } from "react";
import { lazy } from "@/app/_lib/lazy";
import { Skeleton } from "./skeleton";
import type { TimeChartProps } from "./time-chart-plot";
import { toneColor } from "./tone";

export type { Series } from "./time-chart-plot";

// `lazy` loses the type parameter.
const TimeChartPlot = lazy(() => import("./time-chart-plot")) as unknown as typeof import("./time-chart-plot").default;

/** Values over time. The charting library loads only when there is something to draw. */
export function TimeChart<Point extends { at: string | number }>({ height = 200, ...props }: TimeChartProps<Point>) {
  const { label, points, series } = props;
  const needed = series.some(({ shape }) => shape === "bar") ? 1 : 2;
  const drawable = points.filter((point) => series.some(({ value }) => value(point) != null)).length >= needed;

  return (
    <figure aria-label={label} className="min-w-0">
      <figcaption className="mb-2 flex flex-wrap gap-x-4 text-muted text-xs">
        {series.map(({ label, tone, shape, axis }) => (
          <span key={label} className="flex items-center gap-1.5">
            <span
              className={shape === "line" ? "h-0.5 w-3" : "size-2 rounded-xs"}
              style={{ background: toneColor(tone) }}
            />
            {label}
            {axis === "right" && " (right axis)"}
          </span>
        ))}
      </figcaption>
      <div style={{ height }}>
        {drawable ? (
          <Suspense fallback={<Skeleton className="h-full" />}>
            <TimeChartPlot {...props} height={height} />
          </Suspense>
        ) : (
          <p className="grid h-full place-items-center rounded-md border border-dashed text-muted">No history yet</p>
        )}
      </div>
    </figure>
  );
}
