import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { toast } from "sonner";
import { gpuLabel } from "@/app/_instance/instance";
import { formatDph } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { useWorkloads } from "@/app/_lib/units";
import { Badge } from "@/app/ui/badge";
import { Button } from "@/app/ui/button";
import { Dialog } from "@/app/ui/dialog";
import { EmptyState } from "@/app/ui/empty-state";
import { Field } from "@/app/ui/field";
import { RelativeTime } from "@/app/ui/relative-time";
import { Select } from "@/app/ui/select";
import type { UnmanagedView } from "@/server/core/fleet/unmanaged";

export default function UnmanagedDialog({ rentals, onClose }: { rentals: UnmanagedView[]; onClose: () => void }) {
  const { canOperate } = useSession();
  const workloads = useWorkloads().data?.workloads ?? [];
  const reaping = useQuery(trpc.settings.get.queryOptions()).data?.reapUnregistered;
  const [workload, setWorkload] = useState("");
  const adopt = useMutation(
    trpc.instances.adopt.mutationOptions({ onSuccess: ({ id }) => toast.success(`Adopted as instance #${id}`) }),
  );

  return (
    <Dialog
      size="lg"
      title="Unmanaged rentals"
      description="Rentals on this Vast account that the manager has no record of. An adopted one becomes an instance: it counts towards the caps, and is killed if it exits or goes offline."
      onClose={onClose}
    >
      {rentals.length === 0 && <EmptyState title="Every rental on the account is managed" />}
      <ul className="divide-y rounded-lg border empty:hidden">
        {rentals.map((rental) => (
          <li key={rental.vastId} className="flex items-center gap-3 px-3 py-2.5">
            <div className="min-w-0 grow">
              <div className="flex flex-wrap items-center gap-x-2">
                <span className="font-medium">{rental.vastId}</span>
                {gpuLabel(rental)}
                {rental.labelledBy === "ours" && <Badge tone="warn">Carries our label</Badge>}
                {rental.labelledBy === "another manager" && <Badge tone="info">Another manager's</Badge>}
              </div>
              <p className="wrap-anywhere text-muted text-xs">
                {[rental.vastStatus, rental.label, rental.image].filter(Boolean).join(" · ")}
              </p>
              {reaping && rental.reapableAt && (
                <p className="text-danger text-xs">
                  Due to be destroyed <RelativeTime at={rental.reapableAt} />, unless adopted
                </p>
              )}
            </div>
            {formatDph(rental.billedDph)}
            {canOperate && (
              <Button
                size="sm"
                aria-label={`Adopt ${rental.vastId}`}
                loading={adopt.isPending && adopt.variables.vastId === rental.vastId}
                onClick={() => adopt.mutate({ vastId: rental.vastId, workload: workload || undefined })}
              >
                Adopt
              </Button>
            )}
          </li>
        ))}
      </ul>
      {canOperate && rentals.length > 0 && (
        <Field label="Adopt into workload" className="md:w-64">
          <Select
            value={workload}
            options={[["", "None"], ...workloads.map(({ name }) => name)]}
            onChange={setWorkload}
          />
        </Field>
      )}
    </Dialog>
  );
}
