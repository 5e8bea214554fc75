import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { memo, useState } from "react";
import { formatDph, formatRate, formatTick } from "@/app/_lib/format";
import { trpc } from "@/app/_lib/trpc";
import { RANGES, type Range, useLiveHistory } from "@/app/_lib/use-live-history";
import { QueryState } from "@/app/ui/query-state";
import { Section } from "@/app/ui/section";
import { Segmented } from "@/app/ui/segmented";
import { Skeleton } from "@/app/ui/skeleton";
import { type Series, TimeChart } from "@/app/ui/time-chart";
import { summarize } from "@/server/core/fleet/summary";
import type { InstanceView } from "@/server/core/fleet/view";

type Point = { at: string; rate: number; dphTotal: number };

const SERIES: Series<Point>[] = [
  { label: "Rate", value: ({ rate }) => rate, format: formatRate, formatTick, tone: "ok" },
  {
    label: "Spend",
    value: ({ dphTotal }) => dphTotal,
    format: (dph) => formatDph(dph, 2),
    formatTick: (dph) => `$${formatTick(dph)}`,
    tone: "accent",
    shape: "line",
    axis: "right",
  },
];

const Chart = memo(function Chart({ points }: { points: Point[] }) {
  return <TimeChart label="Rate and spend over time" points={points} series={SERIES} height={132} />;
});

export function FleetChart({ instances }: { instances: InstanceView[] }) {
  const [range, setRange] = useState<Range>("24");
  const hours = Number(range);
  const query = useQuery(trpc.history.fleet.queryOptions({ hours }, { placeholderData: keepPreviousData }));
  const { rate, dphTotal, counts } = summarize(instances);
  const history = useLiveHistory(query, { rate, dphTotal, running: counts.running }, hours);
  return (
    <Section
      flush
      title="Rate and spend"
      actions={<Segmented label="Time range" options={RANGES} value={range} onChange={setRange} />}
    >
      <div className="h-44 overflow-y-auto px-4 pt-3">
        <QueryState query={history} skeleton={<Skeleton className="h-38" />}>
          {(points) => <Chart points={points} />}
        </QueryState>
      </div>
    </Section>
  );
}
