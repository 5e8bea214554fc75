import { useMutation } from "@tanstack/react-query";
import { Suspense, useState } from "react";
import { toast } from "sonner";
import { gpuLabel } from "@/app/_instance/instance";
import { StateBadge } from "@/app/_instance/state-badge";
import { formatDph, plural } from "@/app/_lib/format";
import { lazy } from "@/app/_lib/lazy";
import { useInstances } from "@/app/_lib/live";
import { trpc } from "@/app/_lib/trpc";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { Field } from "@/app/ui/field";
import { TextField } from "@/app/ui/input";
import { Notice } from "@/app/ui/notice";
import { Select } from "@/app/ui/select";
import { Skeleton } from "@/app/ui/skeleton";
import type { Machine } from "./machine-list";

const MachineListField = lazy(() => import("./machine-list-field"));

const SPANS = [
  ["", "Until it is lifted"],
  ["1", "1 hour"],
  ["24", "1 day"],
  ["168", "1 week"],
  ["720", "30 days"],
] as const;

/** Bans one machine, or with no `machineId` a pasted or uploaded list. */
export function BanDialog({ machineId, onClose }: { machineId?: number; onClose: () => void }) {
  const [machines, setMachines] = useState<Machine[]>(machineId === undefined ? [] : [{ machineId }]);
  const [reason, setReason] = useState("");
  const [hours, setHours] = useState("");
  const ids = new Set(machines.map((machine) => machine.machineId));
  const instances = useInstances();
  const doomed =
    instances?.filter((instance) => instance.state !== "killed" && ids.has(instance.machineId ?? -1)) ?? [];
  const ban = useMutation(trpc.hosts.banMany.mutationOptions());
  const what = ids.size === 1 ? `machine ${[...ids][0]}` : plural(ids.size, "machine");

  async function confirm() {
    const { killed, keptLonger } = await ban.mutateAsync({
      machines: machines.map((machine) => ({ ...machine, reason: machine.reason ?? reason })),
      hours: hours ? Number(hours) : undefined,
    });
    toast.success(`Banned ${what}${killed.length > 0 ? `, and killed ${plural(killed.length, "instance")}` : ""}`, {
      description: keptLonger && `${plural(keptLonger.length, "machine")} had a longer ban already, which stays.`,
    });
  }

  return (
    <ConfirmDialog
      danger
      title={machineId === undefined ? "Ban machines" : `Ban machine ${machineId}`}
      description="A ban blocks new rentals and kills our instances there."
      confirmLabel={ids.size === 0 ? "Ban" : `Ban ${what}${doomed.length > 0 ? ` and kill ${doomed.length}` : ""}`}
      disabled={ids.size === 0 || !instances}
      onConfirm={confirm}
      onClose={onClose}
    >
      {machineId === undefined && (
        <Suspense fallback={<Skeleton className="h-48" />}>
          <MachineListField onRead={setMachines} />
        </Suspense>
      )}
      {doomed.length > 0 ? (
        <Notice tone="danger" title={`This kills ${plural(doomed.length, "instance")}.`}>
          Disks and work in progress are lost.
          <ul aria-label="Instances to be killed" className="mt-2 flex flex-col gap-1">
            {doomed.map((instance) => (
              <li key={instance.id} className="flex flex-wrap items-center gap-x-2">
                <span className="font-medium">#{instance.id}</span>
                <span>{instance.workload}</span>
                <span>{gpuLabel(instance)}</span>
                <span>{formatDph(instance.dphTotal)}</span>
                <span className="flex rounded bg-surface">
                  <StateBadge state={instance.state} />
                </span>
              </li>
            ))}
          </ul>
        </Notice>
      ) : (
        ids.size > 0 &&
        instances && <Notice tone="ok">No instance of ours is on {ids.size === 1 ? "it" : "them"}.</Notice>
      )}
      <div className="grid gap-3 sm:grid-cols-[1fr_10rem]">
        <TextField
          label="Reason"
          hint={machines.some((machine) => machine.reason) && "For rows that give none of their own."}
          value={reason}
          maxLength={500}
          placeholder="Optional"
          onChange={setReason}
        />
        <Field label="Lasts" hint={hours && "A longer ban stays."}>
          <Select value={hours} options={SPANS} onChange={setHours} />
        </Field>
      </div>
    </ConfirmDialog>
  );
}
