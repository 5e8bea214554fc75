import { useMutation } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import { useState } from "react";
import { type Ban, useUnban } from "@/app/_bans/use-bans";
import { actorLabel } from "@/app/_events/event-line";
import { plural } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { Badge } from "@/app/ui/badge";
import { Button } from "@/app/ui/button";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { type Column, columnsOf, DataTable } from "@/app/ui/data-table";
import { EmptyState } from "@/app/ui/empty-state";
import { RelativeTime } from "@/app/ui/relative-time";
import { MAX_BANS_AT_ONCE } from "@/server/core/market/limits";
import { BanButton, MachineButton } from "./machine-button";
import { matches } from "./machines";

const { figure, actions } = columnsOf<Ban>();

const showTime = (at: string | null) => (at ? <RelativeTime at={at} /> : "Never");

export function BanTable({ bans, search, onOpen }: { bans: Ban[]; search: string; onOpen: (id: number) => void }) {
  const { canOperate } = useSession();
  const unban = useUnban();
  const unbanMany = useMutation(trpc.hosts.unbanMany.mutationOptions());
  const [lifting, setLifting] = useState<number[]>();
  const rows = bans.filter((ban) => matches(search, `m${ban.machineId}`, ban.reason, actorLabel(ban.author)));
  const shownIds = rows.slice(0, MAX_BANS_AT_ONCE).map((ban) => ban.machineId);

  const columns: Column<Ban>[] = [
    {
      key: "machine",
      header: "Machine",
      card: "title",
      sortValue: (ban) => ban.machineId,
      cell: (ban) => (
        <span className="flex items-center gap-2">
          <MachineButton machineId={ban.machineId} onOpen={onOpen} />
          {ban.automatic && <Badge title="It blocks new rentals, and kills nothing">Automatic</Badge>}
        </span>
      ),
    },
    {
      key: "reason",
      header: "Reason",
      card: "wide",
      className: "wrap-anywhere w-1/2",
      cell: (ban) => <p>{ban.reason}</p>,
    },
    { key: "author", header: "By", sortValue: (ban) => actorLabel(ban.author), cell: (ban) => actorLabel(ban.author) },
    figure("at", "Banned", (ban) => ban.createdAt, showTime),
    figure("expires", "Expires", (ban) => ban.expiresAt, showTime),
  ];
  if (canOperate)
    columns.push(actions(({ machineId }) => <BanButton machineId={machineId} verb="Unban" act={unban} />));

  return (
    <>
      <DataTable
        label="Bans"
        columns={columns}
        rows={rows}
        rowKey={(ban) => ban.machineId}
        defaultSort={{ key: "at", descending: true }}
        empty={
          <EmptyState icon={ShieldCheck} title={search ? "No ban matches" : "No machine is banned"}>
            A machine that fails its boot or benchmark is banned for a while by itself.
          </EmptyState>
        }
      />
      {canOperate && rows.length > 1 && (
        <div className="flex justify-end border-t px-4 py-2">
          <Button size="sm" variant="ghost" onClick={() => setLifting(shownIds)}>
            Unban these {shownIds.length}
          </Button>
        </div>
      )}
      {lifting && (
        <ConfirmDialog
          title={`Unban ${plural(lifting.length, "machine")}`}
          description="People and the autopilot can rent them again. The reasons stay only in the event log."
          confirmLabel="Unban"
          onConfirm={() => unbanMany.mutateAsync({ machineIds: lifting })}
          onClose={() => setLifting(undefined)}
        />
      )}
    </>
  );
}
