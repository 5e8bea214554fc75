import { gpuLabel } from "@/app/_instance/instance";
import { InstanceLink } from "@/app/_instance/instance-link";
import { StateBadge, stateLook } from "@/app/_instance/state-badge";
import { formatCostPerUnit, formatDuration, formatNumber, NONE } from "@/app/_lib/format";
import { type UnitOf, useUnits } from "@/app/_lib/units";
import { Badge } from "@/app/ui/badge";
import { type Column, columnsOf, DataTable } from "@/app/ui/data-table";
import { Section } from "@/app/ui/section";
import { type CostReport, formatCost, lostOf } from "./money";

type Breakdown = CostReport["byGpu"][number];
type InstanceCost = CostReport["costliest"][number];

const LOSS_LABELS = { failed_boot: "Failed boot", failed_benchmark: "Failed benchmark" };

function outputColumns<Row extends Breakdown | InstanceCost>(unitOf: UnitOf): Column<Row>[] {
  const { figure } = columnsOf<Row>();
  const amount = (units: number) => formatNumber(units, units < 10 && units % 1 ? 1 : 0);
  const estimatedOf = (row: Row) => (row.estimatedUnits ?? 0) + (row.uncountedUnits ?? 0);
  function made(all: number | null, row: Row) {
    if (!all) return NONE;
    const [estimated, unit] = [estimatedOf(row), unitOf(row.workload)];
    const counted = all - estimated;
    if (counted < 1e-6) return `${amount(estimated)} ${unit}, estimated`;
    return `${amount(counted)} ${unit}${estimated > 0 ? ` + ${amount(estimated)} estimated` : ""}`;
  }
  const perUnit = (cost: number | null, row: Row) =>
    (cost && estimatedOf(row) > 0 ? "≈" : "") + formatCostPerUnit(cost);
  return [
    figure("output", "Output", (row) => (row.units === null ? null : row.units + (row.estimatedUnits ?? 0)), made),
    figure("cost", "Per unit", (row) => row.costPerUnit, perUnit),
    { ...figure("spend", "Spend", (row) => row.total, formatCost), card: "actions", className: "font-medium" },
  ];
}

const BY_SPEND = { key: "spend", descending: true };

export function BreakdownTable(props: { title: string; header: string; unnamed: string; rows: Breakdown[] }) {
  const { title, header, unnamed, rows } = props;
  const columns: Column<Breakdown>[] = [
    {
      key: "name",
      header,
      card: "title",
      className: "wrap-anywhere",
      sortValue: (row) => row.name,
      cell: (row) => row.name ?? <span className="text-muted">{unnamed}</span>,
    },
    ...outputColumns<Breakdown>(useUnits()),
    columnsOf<Breakdown>().figure("lost", "Lost", lostOf, (lost) => (lost > 0 ? formatCost(lost) : NONE)),
  ];
  const description = rows.some((row) => row.units === null)
    ? "Choose a workload to see the output of a GPU that ran several."
    : "Per unit counts all spend, waste too. Without a counter, output is estimated from the benchmark.";
  return (
    <Section title={title} description={description} flush>
      <DataTable
        label={title}
        columns={columns}
        rows={rows}
        rowKey={(row) => row.name ?? ""}
        defaultSort={BY_SPEND}
        pageSize={10}
      />
    </Section>
  );
}

export function CostliestTable({ rows }: { rows: InstanceCost[] }) {
  const columns: Column<InstanceCost>[] = [
    {
      key: "id",
      header: "Instance",
      card: "title",
      sortValue: (row) => row.id,
      cell: ({ id, state, killCode, loss }) => (
        <span className="flex items-center gap-2">
          {state ? <InstanceLink id={id} className="link min-w-8" /> : <span className="min-w-8">#{id}</span>}
          {loss ? (
            <Badge tone="danger">{LOSS_LABELS[loss]}</Badge>
          ) : (
            <StateBadge state={state ?? "killed"} look={stateLook(state ?? "killed", killCode)} />
          )}
        </span>
      ),
    },
    { key: "workload", header: "Workload", cell: (row) => row.workload ?? NONE },
    { key: "gpu", header: "GPU", cell: gpuLabel },
    columnsOf<InstanceCost>().figure(
      "worked",
      "Worked",
      (row) => row.workingHours,
      (hours) => formatDuration(hours * 3600 || null),
    ),
    ...outputColumns<InstanceCost>(useUnits()),
  ];
  return (
    <Section title="Costliest instances" description="Up to 50. The CSV has every one." flush>
      <DataTable
        label="Costliest instances"
        columns={columns}
        rows={rows}
        rowKey={(row) => row.id}
        defaultSort={BY_SPEND}
        pageSize={10}
      />
    </Section>
  );
}
