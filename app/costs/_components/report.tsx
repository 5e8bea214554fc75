import { Receipt } from "lucide-react";
import { formatPercent } from "@/app/_lib/format";
import { Badge } from "@/app/ui/badge";
import { ButtonLink } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { EmptyState } from "@/app/ui/empty-state";
import { Meter } from "@/app/ui/meter";
import { Section } from "@/app/ui/section";
import { type Series, TimeChart } from "@/app/ui/time-chart";
import { type CostReport, formatCost, lostOf } from "./money";
import { BreakdownTable, CostliestTable } from "./tables";

type Totals = CostReport["totals"];

const PARTS = [
  { label: "Compute", key: "compute", tone: "accent" },
  { label: "Disk", key: "disk", tone: "neutral" },
  { label: "Bandwidth", key: "bandwidth", tone: "teal" },
] as const;

const LOSSES = [
  { label: "Failed boots", key: "failedBoots", hint: "Failed before they began work" },
  { label: "Failed benchmarks", key: "failedBenchmarks", hint: "Too slow for their minimum rate" },
  { label: "Idle", key: "idle", hint: "Running, but doing no work" },
  { label: "Stopped disks", key: "stoppedDisks", hint: "Storage while stopped" },
] as const;

export function Report({ report }: { report: CostReport }) {
  if (report.costliest.length === 0) {
    return (
      <Card>
        <EmptyState
          icon={Receipt}
          title="No costs in this period"
          action={<ButtonLink href="/offers">Browse offers</ButtonLink>}
        >
          An instance appears here within seconds of being rented.
        </EmptyState>
      </Card>
    );
  }
  return (
    <>
      <div className="grid gap-4 lg:grid-cols-3">
        <SpendByDay report={report} />
        <Losses totals={report.totals} />
      </div>
      <div className="grid items-start gap-4 xl:grid-cols-2">
        <BreakdownTable title="By workload" header="Workload" unnamed="No workload" rows={report.byWorkload} />
        <BreakdownTable title="By GPU model" header="GPU" unnamed="Unknown GPU" rows={report.byGpu} />
      </div>
      <CostliestTable rows={report.costliest} />
    </>
  );
}

function SpendByDay({ report: { totals, byDay } }: { report: CostReport }) {
  // Local midnight, so that the chart labels each bar with its own date in every time zone.
  const points = byDay.map((day) => ({ ...day, at: `${day.day}T00:00` }));
  const series = PARTS.map(
    ({ label, key, tone }): Series<(typeof points)[number]> => ({
      label,
      tone,
      shape: "bar",
      value: (day) => day[key],
      format: formatCost,
    }),
  );
  return (
    <Section title="Spend by day" className="lg:col-span-2" actions={<Basis totals={totals} />}>
      <p className="mb-3 flex flex-wrap items-baseline gap-x-3">
        <span className="font-semibold text-xl tracking-tight">{formatCost(totals.total)}</span>
        <span className="text-muted text-xs">
          {PARTS.map(({ label, key }) => `${formatCost(totals[key])} ${label.toLowerCase()}`).join(" + ")}
        </span>
      </p>
      <TimeChart label="Spend by day" points={points} series={series} height={180} />
    </Section>
  );
}

function Basis({ totals: { total, unsettled } }: { totals: Totals }) {
  if (unsettled === 0) return <Badge tone="ok">As charged by Vast</Badge>;
  return (
    <Badge title="Vast's charges replace an estimate an hour after its day or its instance has ended">
      {total - unsettled < 0.005 ? "Estimated" : `${formatCost(unsettled)} of it estimated`}
    </Badge>
  );
}

function Losses({ totals }: { totals: Totals }) {
  const lost = lostOf(totals);
  return (
    <Section title="Money lost">
      <p className="mb-3 flex flex-wrap items-baseline gap-x-3">
        <span className="font-semibold text-xl tracking-tight">{formatCost(lost)}</span>
        <span className="text-muted text-xs">{formatPercent(lost && lost / totals.total, 1)} of the spend</span>
      </p>
      <ul className="flex flex-col gap-4">
        {LOSSES.map(({ label, key, hint }) => (
          <li key={key} className="flex flex-col gap-1">
            <p className="flex justify-between gap-3">
              {label}
              <span className="font-medium">{formatCost(totals[key])}</span>
            </p>
            <Meter label={`${label}, as a share of the loss`} value={totals[key]} max={lost} tone="danger" />
            <p className="text-muted text-xs">{hint}</p>
          </li>
        ))}
      </ul>
    </Section>
  );
}
