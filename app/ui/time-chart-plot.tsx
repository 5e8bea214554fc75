"use client";
import { Area, Bar, CartesianGrid, ComposedChart, Line, Tooltip, XAxis, YAxis } from "recharts";
import { formatDateTime } from "@/app/_lib/format";
import { type Tone, toneColor } from "./tone";

export type Series<Point> = {
  label: string;
  value: (point: Point) => number | null | undefined;
  format: (value: number) => string;
  /** Axis labels, when `format` is too long for them. */
  formatTick?: (value: number) => string;
  tone: Tone;
  /** Bars stack. The default is an area. */
  shape?: "area" | "line" | "bar";
  axis?: "left" | "right";
};

export type TimeChartProps<Point> = {
  label: string;
  points: readonly Point[];
  series: readonly Series<Point>[];
  height?: number;
};

const AXIS = { axisLine: false, tickLine: false, tick: { fill: "var(--color-muted)", fontSize: 11 } };
const TOOLTIP = {
  background: "var(--color-surface)",
  border: "1px solid var(--color-line-strong)",
  borderRadius: 8,
  fontSize: 12,
  padding: "6px 10px",
};

function tickFormat(spanMs: number): Intl.DateTimeFormatOptions {
  if (spanMs > 48 * 3_600_000) return { month: "short", day: "numeric" };
  return { timeStyle: spanMs < 600_000 ? "medium" : "short", hourCycle: "h23" };
}

export default function TimeChartPlot<Point extends { at: string | number }>({
  label,
  points,
  series,
  height,
}: TimeChartProps<Point>) {
  const data = points.map((point) => ({
    time: new Date(point.at).getTime(),
    ...Object.fromEntries(series.map(({ value }, index) => [`series${index}`, value(point)])),
  }));
  const ticks = new Intl.DateTimeFormat("en-US", tickFormat((data.at(-1)?.time ?? 0) - (data[0]?.time ?? 0)));
  const hasBars = series.some(({ shape }) => shape === "bar");

  return (
    <ComposedChart
      responsive
      aria-label={label}
      width="100%"
      height={height}
      data={data}
      margin={{ top: 6, left: 0, right: 0, bottom: 0 }}
    >
      <CartesianGrid yAxisId="left" vertical={false} stroke="var(--color-line)" />
      <XAxis
        {...AXIS}
        dataKey="time"
        height={22}
        minTickGap={48}
        tickFormatter={(time) => ticks.format(time)}
        {...(!hasBars && { type: "number", scale: "time", domain: ["dataMin", "dataMax"] })}
      />
      {(["left", "right"] as const).map((side) => {
        const first = series.find(({ axis = "left" }) => axis === side);
        return (
          first && (
            <YAxis
              {...AXIS}
              key={side}
              yAxisId={side}
              orientation={side}
              width="auto"
              tickCount={4}
              tickFormatter={(value) => (first.formatTick ?? first.format)(value)}
            />
          )
        );
      })}
      <Tooltip
        isAnimationActive={false}
        contentStyle={TOOLTIP}
        itemStyle={{ padding: 0 }}
        separator=": "
        cursor={{ stroke: "var(--color-line-strong)" }}
        labelFormatter={(time) => formatDateTime(Number(time))}
        formatter={(value, name) => series.find(({ label }) => label === name)?.format(Number(value))}
      />
      {series.map(({ label, tone, shape, axis = "left" }, index) => {
        const color = toneColor(tone);
        const shared = { name: label, dataKey: `series${index}`, yAxisId: axis, isAnimationActive: false };
        if (shape === "bar") return <Bar key={label} {...shared} stackId={axis} fill={color} maxBarSize={32} />;
        if (shape === "line") return <Line key={label} {...shared} stroke={color} strokeWidth={1.5} dot={false} />;
        return <Area key={label} {...shared} stroke={color} strokeWidth={1.5} fill={color} fillOpacity={0.08} />;
      })}
    </ComposedChart>
  );
}
