import { Ban as BanIcon, HardDrive } from "lucide-react";
import { useMemo } from "react";
import { type Ban, useUnban } from "@/app/_bans/use-bans";
import { gpuLabel } from "@/app/_instance/instance";
import { formatNumber, formatRate, NONE } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { Badge } from "@/app/ui/badge";
import { type Column, columnsOf, DataTable } from "@/app/ui/data-table";
import { EmptyState } from "@/app/ui/empty-state";
import { QueryState } from "@/app/ui/query-state";
import { RelativeTime } from "@/app/ui/relative-time";
import { BanButton, MachineButton } from "./machine-button";
import { byMachine, type Machine, matches, RESULTS_SHOWN, useHostResults } from "./machines";

type MachineTableProps = { bans: Ban[]; search: string; onOpen: (id: number) => void; onBan: (id: number) => void };

const { figure, actions } = columnsOf<Machine>();

export function MachineTable({ bans, search, onOpen, onBan }: MachineTableProps) {
  const { canOperate } = useSession();
  const unban = useUnban();
  const query = useHostResults();
  const machines = useMemo(() => byMachine(query.data?.results ?? []), [query.data]);
  const banned = new Set(bans.map((ban) => ban.machineId));
  const rows = machines.filter(({ machineId, latest, failures }) =>
    matches(search, `m${machineId}`, gpuLabel(latest), latest.workload, failures[0]?.failure),
  );

  const columns: Column<Machine>[] = [
    {
      key: "machine",
      header: "Machine",
      card: "title",
      sortValue: (machine) => machine.machineId,
      cell: ({ machineId }) => (
        <span className="flex items-center gap-2">
          <MachineButton machineId={machineId} onOpen={onOpen} />
          {banned.has(machineId) && (
            <Badge tone="danger" icon={BanIcon}>
              Banned
            </Badge>
          )}
        </span>
      ),
    },
    {
      key: "gpu",
      header: "GPU",
      className: "whitespace-nowrap",
      sortValue: ({ latest }) => latest.gpuName,
      cell: ({ latest }) => gpuLabel(latest),
    },
    {
      key: "workload",
      header: "Workload",
      sortValue: ({ latest }) => latest.workload,
      cell: ({ latest, benchmarks }) => (benchmarks[0] ?? latest).workload ?? "Any",
    },
    {
      key: "rate",
      header: "Latest rate",
      align: "right",
      sortValue: ({ benchmarks }) => benchmarks[0]?.rate,
      cell: ({ benchmarks: [last] }) => (
        <>
          {last?.suspect && (
            <Badge tone="warn" className="mr-1.5">
              Suspect
            </Badge>
          )}
          {formatRate(last?.rate)}
        </>
      ),
    },
    figure("benchmarks", "Benchmarks", ({ benchmarks }) => benchmarks.length, String),
    {
      key: "failures",
      header: "Failures",
      align: "right",
      sortValue: ({ failures }) => failures.length,
      cell: ({ failures }) => (
        <span className={failures.length > 0 ? "font-medium text-danger" : "text-muted"}>{failures.length}</span>
      ),
    },
    {
      key: "failure",
      header: "Latest failure",
      card: "hidden",
      className: "w-1/3 max-w-0 pl-6",
      cell: ({ failures: [last] }) => (
        <p title={last?.failure ?? undefined} className="truncate text-muted">
          {last?.failure ?? NONE}
        </p>
      ),
    },
    {
      key: "at",
      header: "Last result",
      align: "right",
      sortValue: ({ latest }) => latest.at,
      cell: ({ latest }) => <RelativeTime at={latest.at} />,
    },
  ];
  if (canOperate)
    columns.push(
      actions(({ machineId }) => {
        const [verb, act] = banned.has(machineId) ? ["Unban", unban] : ["Ban", onBan];
        return <BanButton {...{ machineId, verb, act }} />;
      }),
    );

  return (
    <QueryState query={query}>
      {({ results }) => (
        <>
          <DataTable
            label="Machines"
            columns={columns}
            rows={rows}
            rowKey={(machine) => machine.machineId}
            defaultSort={{ key: "machine", descending: false }}
            empty={
              <EmptyState icon={HardDrive} title={search ? "No machine matches" : "No machine has a record yet"}>
                Each benchmark and failure is kept here, and steers the estimates on Offers.
              </EmptyState>
            }
          />
          {results.length === RESULTS_SHOWN && (
            <p className="border-t px-4 py-2 text-muted text-xs">
              From the latest {formatNumber(RESULTS_SHOWN)} results.
            </p>
          )}
        </>
      )}
    </QueryState>
  );
}
