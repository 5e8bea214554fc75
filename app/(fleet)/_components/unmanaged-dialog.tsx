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

const KEPT = "The monitor, the autopilot and the workload's limits leave it alone.";
const DISPOSABLE = "With its disk, when it stops, exits, goes offline, reaches a limit or is not needed.";

export default function UnmanagedDialog({ rentals, onClose }: { rentals: UnmanagedView[]; onClose: () => void }) {
  const { canOperate } = useSession();
  const workloads = useWorkloads().data?.workloads ?? [];
  const reaping = useQuery(trpc.settings.get.queryOptions()).data?.reapUnregistered;
  const [workload, setWorkload] = useState("");
  const [disposable, setDisposable] = useState(false);
  const adopt = useMutation(
    trpc.instances.adopt.mutationOptions({ onSuccess: ({ id }) => toast.success(`Adopted as instance #${id}`) }),
  );

  return (
    <Dialog
      size="lg"
      title="Unmanaged rentals"
      description="Rentals on this Vast account that the manager has no record of. An adopted one is watched, and counts towards the caps. You can let it go again from its page."
      onClose={onClose}
    >
      {rentals.length === 0 && <EmptyState title="Every rental on the account is managed" />}
      {canOperate && rentals.length > 0 && (
        <div className="grid gap-3 md:grid-cols-2">
          <Field label="Adopt into workload">
            <Select
              value={workload}
              options={[["", "None"], ...workloads.map(({ name }) => name)]}
              onChange={setWorkload}
            />
          </Field>
          <Field label="Once adopted, it is destroyed" hint={disposable ? DISPOSABLE : KEPT}>
            <Select
              value={String(disposable)}
              options={[
                ["false", "Only on an order"],
                ["true", "Like any other worker"],
              ]}
              onChange={(value) => setDisposable(value === "true")}
            />
          </Field>
        </div>
      )}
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
                onClick={() => adopt.mutate({ vastId: rental.vastId, workload: workload || undefined, disposable })}
              >
                Adopt
              </Button>
            )}
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
