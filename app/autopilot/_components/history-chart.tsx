import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useRefreshOnChange } from "@/app/_lib/events";
import { formatNumber, formatRate } from "@/app/_lib/format";
import { type Outputs, trpc } from "@/app/_lib/trpc";
import { QueryState } from "@/app/ui/query-state";
import { Section } from "@/app/ui/section";
import { Segmented } from "@/app/ui/segmented";
import { Skeleton } from "@/app/ui/skeleton";
import { type Series, TimeChart } from "@/app/ui/time-chart";

const RANGES = [
  { value: "1", label: "1 hour" },
  { value: "24", label: "24 hours" },
  { value: "168", label: "7 days" },
];
const SAMPLE_MS = 15_000;

type Point = Outputs["scaler"]["history"]["points"][number];
const QUEUED: Series<Point> = {
  label: "Queued",
  value: (point) => point.queued,
  tone: "warn",
  shape: "line",
  format: (queued) => formatNumber(queued),
};

export function HistoryChart({ workload, unit, forTasks }: { workload: string; unit: string; forTasks: boolean }) {
  const [hours, setHours] = useState("1");
  const query = useQuery(
    trpc.scaler.history.queryOptions({ workload, hours: Number(hours) }, { placeholderData: keepPreviousData }),
  );
  useRefreshOnChange("scaler", trpc.scaler.history.queryFilter(), SAMPLE_MS);
  const asRate = { format: (rate: number) => formatRate(rate, unit), formatTick: formatNumber };
  const rates: Series<Point>[] = [
    { label: "Capacity", value: (point) => point.capacity, tone: "ok", ...asRate },
    {
      label: "With booting workers",
      value: (point) => point.capacity + point.booting,
      tone: "info",
      shape: "line",
      ...asRate,
    },
    { label: "Target", value: (point) => point.target, tone: "neutral", shape: "line", ...asRate },
  ];
  const title = forTasks ? "Queued tasks" : "Target, capacity and queue";
  return (
    <Section
      title={title}
      className="grow"
      actions={<Segmented label="Time range" value={hours} options={RANGES} onChange={setHours} />}
    >
      <QueryState query={query} skeleton={<Skeleton className="h-72" />}>
        {({ points }) => (
          <TimeChart
            label={`${title} over time`}
            height={270}
            points={points}
            series={forTasks ? [QUEUED] : [...rates, { ...QUEUED, axis: "right" }]}
          />
        )}
      </QueryState>
    </Section>
  );
}
