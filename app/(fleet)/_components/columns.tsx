import clsx from "clsx";
import type { ReactNode } from "react";
import { ContractLeft } from "@/app/_instance/contract-left";
import { costPerUnit, gpuLabel, isGone, isUp, workingRate } from "@/app/_instance/instance";
import { revisionMarkOf } from "@/app/_instance/revision-mark";
import type { SortKey } from "@/app/_instance/select-instances";
import { InstanceBadge } from "@/app/_instance/state-badge";
import { StateTimer } from "@/app/_instance/state-timer";
import { Uptime } from "@/app/_instance/uptime";
import { formatCostPerUnit, formatMoney, formatNumber, formatRate, NONE } from "@/app/_lib/format";
import type { InstanceView } from "@/server/core/fleet/view";
import { RowLink } from "./row-parts";
import { StateNote } from "./state-note";

const HOT_CELSIUS = 85;
const FROM_NARROW = "@max-[52rem]:hidden";
const FROM_MEDIUM = "@max-[60rem]:hidden";
const FROM_WIDE = "@max-[71rem]:hidden";

interface FleetColumn {
  key: SortKey;
  width?: string;
  /** Hides the column in a table too narrow for it. */
  shown?: string;
  numeric?: boolean;
  cell: (instance: InstanceView) => ReactNode;
}

const below = (text: ReactNode) => <div className="truncate text-muted text-xs">{text}</div>;
const reading = (instance: InstanceView, value: number | null, unit: string) =>
  isUp(instance) && value !== null ? formatNumber(value) + unit : NONE;

export const COLUMNS: FleetColumn[] = [
  {
    key: "id",
    width: "w-21",
    cell: (row) => (
      <>
        <RowLink instance={row} className="hover:underline" />
        {below(row.vastId && <span title="Vast id">{row.vastId}</span>)}
      </>
    ),
  },
  {
    key: "state",
    cell: (row) => (
      <>
        <div className="flex items-center gap-2">
          <InstanceBadge instance={row} />
          <StateTimer instance={row} />
        </div>
        <StateNote instance={row} />
      </>
    ),
  },
  {
    key: "workload",
    width: "w-20 @[80rem]:w-32",
    shown: FROM_MEDIUM,
    cell: (row) => (
      <div title={row.workload ?? undefined} className="truncate normal-nums">
        {row.workload ?? NONE}
        {below(revisionMarkOf(row)?.word)}
      </div>
    ),
  },
  {
    key: "gpu",
    width: "w-33 @[80rem]:w-48",
    cell: (row) => (
      <div title={[gpuLabel(row), row.location].join("\n")} className="truncate">
        {gpuLabel(row)}
        {below(row.location)}
      </div>
    ),
  },
  { key: "runner", width: "w-15", shown: FROM_WIDE, numeric: true, cell: (row) => row.runnerId ?? NONE },
  {
    key: "rate",
    width: "w-19",
    numeric: true,
    cell: (row) => (
      <>
        {formatRate(workingRate(row))}
        {row.state !== "running" && row.minRate ? below(`min ${formatNumber(row.minRate)}`) : null}
      </>
    ),
  },
  { key: "price", width: "w-17", numeric: true, cell: (row) => (isGone(row) ? NONE : formatMoney(row.billedDph, 3)) },
  { key: "cost", width: "w-19", numeric: true, cell: (row) => formatCostPerUnit(costPerUnit(row)) },
  { key: "use", width: "w-18", shown: FROM_NARROW, numeric: true, cell: (row) => reading(row, row.gpuUtil, "%") },
  {
    key: "temp",
    width: "w-14",
    shown: FROM_WIDE,
    numeric: true,
    cell: (row) => (
      <span
        className={clsx(isUp(row) && row.gpuTemp !== null && row.gpuTemp >= HOT_CELSIUS && "font-semibold text-warn")}
      >
        {reading(row, row.gpuTemp, "°C")}
      </span>
    ),
  },
  { key: "ram", width: "w-17", shown: FROM_WIDE, numeric: true, cell: (row) => reading(row, row.memUsedGb, " GB") },
  {
    key: "uptime",
    width: "w-22",
    shown: FROM_MEDIUM,
    numeric: true,
    cell: (row) => (
      <>
        <Uptime instance={row} />
        {row.endsAt && row.state !== "killed" && below(<ContractLeft endsAt={row.endsAt} />)}
      </>
    ),
  },
];
