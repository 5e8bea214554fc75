import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { memo, useState } from "react";
import { isUp } from "@/app/_instance/instance";
import { formatNumber, formatRate, formatTick } from "@/app/_lib/format";
import { type Outputs, trpc } from "@/app/_lib/trpc";
import { RANGES, type Range, useLiveHistory } from "@/app/_lib/use-live-history";
import { QueryState } from "@/app/ui/query-state";
import { Section } from "@/app/ui/section";
import { Segmented } from "@/app/ui/segmented";
import { type Series, TimeChart } from "@/app/ui/time-chart";
import type { InstanceView } from "@/server/core/fleet/view";

type Point = Outputs["history"]["instance"]["points"][number];

const RATE: Series<Point>[] = [
  { label: "Measured rate", value: ({ rate }) => rate, format: formatRate, formatTick, tone: "ok" },
];
const GPU: Series<Point>[] = [
  { label: "GPU use, %", value: ({ gpuUtil }) => gpuUtil, format: (value) => formatNumber(value), tone: "accent" },
  {
    label: "Temperature, °C",
    value: ({ gpuTemp }) => gpuTemp,
    format: (value) => formatNumber(value),
    tone: "warn",
    shape: "line",
  },
];

const Charts = memo(function Charts({ points }: { points: Point[] }) {
  return (
    <div className="grid gap-x-6 gap-y-4 sm:grid-cols-2">
      <TimeChart label="Rate over time" points={points} series={RATE} height={130} />
      <TimeChart label="GPU use and temperature over time" points={points} series={GPU} height={130} />
    </div>
  );
});

export function InstanceCharts({ instance }: { instance: InstanceView }) {
  const { id, state, measuredRate, gpuUtil, gpuTemp } = instance;
  const [range, setRange] = useState<Range>("24");
  const hours = Number(range);
  const query = useQuery(trpc.history.instance.queryOptions({ id, hours }, { placeholderData: keepPreviousData }));
  const current = { rate: state === "running" ? measuredRate : null, gpuUtil, gpuTemp };
  const history = useLiveHistory(query, isUp(instance) ? current : null, hours);
  return (
    <Section
      title="History"
      actions={<Segmented label="Time range" options={RANGES} value={range} onChange={setRange} />}
    >
      <QueryState query={history}>{(points) => <Charts points={points} />}</QueryState>
    </Section>
  );
}
