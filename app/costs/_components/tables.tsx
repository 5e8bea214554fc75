import Link from "next/link";
import { gpuLabel, instancePath } from "@/app/_instance/instance";
import { StateBadge } from "@/app/_instance/state-badge";
import { formatCostPerUnit, formatDuration, formatNumber, NONE } from "@/app/_lib/format";
import { type UnitOf, useUnits } from "@/app/_lib/units";
import { Badge } from "@/app/ui/badge";
import { type Column, DataTable } from "@/app/ui/data-table";
import { Section } from "@/app/ui/section";
import { type CostReport, formatCost, lostOf } from "./money";

type Breakdown = CostReport["byGpu"][number];
type Rental = CostReport["costliest"][number];

const LOSS_LABELS = { failed_boot: "Failed boot", failed_benchmark: "Failed benchmark" };

function figure<Row>(header: string, sortValue: (row: Row) => number | null, cell: (row: Row) => string): Column<Row> {
  return { key: header, header, align: "right", sortValue, cell };
}

function outputColumns<Row extends Breakdown | Rental>(unitOf: UnitOf): Column<Row>[] {
  const made = ({ units, workload }: Row) =>
    units ? `${formatNumber(units, units < 10 ? 1 : 0)} ${unitOf(workload)}` : NONE;
  return [
    figure("Output", (row) => row.units, made),
    figure<Row>(
      "Per unit",
      (row) => row.costPerUnit,
      (row) => formatCostPerUnit(row.costPerUnit),
    ),
    {
      ...figure<Row>(
        "Spend",
        (row) => row.total,
        (row) => formatCost(row.total),
      ),
      card: "actions",
      className: "font-medium",
    },
  ];
}

const BY_SPEND = { key: "Spend", descending: true };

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
    figure<Breakdown>("Lost", lostOf, (row) => (lostOf(row) > 0 ? formatCost(lostOf(row)) : NONE)),
  ];
  const description = rows.some((row) => row.units === null)
    ? "Choose a workload to see the output of a GPU that ran several."
    : "Per unit counts all spend: boots, failures and stops too.";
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

export function CostliestTable({ rows }: { rows: Rental[] }) {
  const columns: Column<Rental>[] = [
    {
      key: "id",
      header: "Instance",
      card: "title",
      sortValue: (row) => row.id,
      cell: ({ id, state, loss }) => (
        <span className="flex items-center gap-2">
          {state ? (
            <Link href={instancePath(id)} prefetch={false} className="link min-w-8">
              #{id}
            </Link>
          ) : (
            <span className="min-w-8">#{id}</span>
          )}
          {loss ? <Badge tone="danger">{LOSS_LABELS[loss]}</Badge> : <StateBadge state={state ?? "killed"} />}
        </span>
      ),
    },
    { key: "workload", header: "Workload", cell: (row) => row.workload ?? NONE },
    { key: "gpu", header: "GPU", cell: gpuLabel },
    figure<Rental>(
      "Worked",
      (row) => row.workingHours,
      (row) => formatDuration(row.workingHours * 3600 || null),
    ),
    ...outputColumns<Rental>(useUnits()),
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
