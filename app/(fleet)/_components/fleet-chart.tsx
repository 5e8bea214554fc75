import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { memo, useState } from "react";
import { formatDph, formatRate, formatTick } from "@/app/_lib/format";
import { type Outputs, trpc } from "@/app/_lib/trpc";
import { useUnits, useWorkloads } from "@/app/_lib/units";
import { RANGES, type Range, useLiveHistory } from "@/app/_lib/use-live-history";
import { QueryState } from "@/app/ui/query-state";
import { Section } from "@/app/ui/section";
import { Segmented } from "@/app/ui/segmented";
import { Select } from "@/app/ui/select";
import { Skeleton } from "@/app/ui/skeleton";
import { type Series, TimeChart } from "@/app/ui/time-chart";
import { summarize } from "@/server/core/fleet/summary";
import type { InstanceView } from "@/server/core/fleet/view";
import { outputByUnit } from "./output";

type Point = Outputs["history"]["fleet"]["points"][number];

const SPEND: Series<Point> = {
  label: "Spend",
  value: ({ dphTotal }) => dphTotal,
  format: (dph) => formatDph(dph, 2),
  formatTick: (dph) => `$${formatTick(dph)}`,
  tone: "accent",
  shape: "line",
  axis: "right",
};

const Chart = memo(function Chart({ points, unit, mixed }: { points: Point[]; unit?: string; mixed: boolean }) {
  const rate: Series<Point> = {
    label: unit ? `Rate of ${unit}` : "Rate",
    // A sample that was not split by unit is of use only where there is one unit.
    value: ({ rate, rates }) => (rates && unit ? (rates[unit] ?? 0) : mixed ? null : rate),
    format: (value) => formatRate(value, unit),
    formatTick,
    tone: "ok",
  };
  return <TimeChart label="Rate and spend over time" points={points} series={[rate, SPEND]} height={132} />;
});

export function FleetChart({ instances }: { instances: InstanceView[] }) {
  const [range, setRange] = useState<Range>("24");
  const [chosen, setChosen] = useState<string>();
  const hours = Number(range);
  const query = useQuery(trpc.history.fleet.queryOptions({ hours }, { placeholderData: keepPreviousData }));
  const { rate, dphTotal, counts } = summarize(instances);
  const rates = Object.fromEntries(outputByUnit(instances, useUnits()).map(({ unit, rate }) => [unit, rate]));
  // Until the workloads have come, the units are not known.
  const now = useWorkloads().data ? { rate, rates, dphTotal, running: counts.running } : null;
  const history = useLiveHistory(query, now, hours);
  const units = [...new Set([now, ...(history.data ?? [])].flatMap((point) => Object.keys(point?.rates ?? {})))];
  const unit = units.find((each) => each === chosen) ?? units[0];
  return (
    <Section
      flush
      title="Rate and spend"
      actions={
        <>
          {unit && units.length > 1 && (
            <Select
              aria-label="Unit"
              options={units.toSorted()}
              value={unit}
              onChange={setChosen}
              className="max-w-32"
            />
          )}
          <Segmented label="Time range" options={RANGES} value={range} onChange={setRange} />
        </>
      }
    >
      <div className="h-44 overflow-y-auto px-4 pt-3">
        <QueryState query={history} skeleton={<Skeleton className="h-38" />}>
          {(points) => <Chart points={points} unit={unit} mixed={units.length > 1} />}
        </QueryState>
      </div>
    </Section>
  );
}
