import { useMutation } from "@tanstack/react-query";
import { toast } from "sonner";
import { formatDph, plural } from "@/app/_lib/format";
import { trpc } from "@/app/_lib/trpc";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import type { FleetStatus } from "@/server/core/fleet/status";
import type { InstanceView } from "@/server/core/fleet/view";
import { sum } from "@/server/lib/sum";

type MoveAccountProps = { account: FleetStatus["account"]; instances: InstanceView[]; onClose: () => void };

export default function MoveAccountDialog({ account: { id, otherId }, instances, onClose }: MoveAccountProps) {
  const move = useMutation(
    trpc.vast.moveAccount.mutationOptions({ onSuccess: () => toast.success("The fleet has moved") }),
  );
  if (otherId === null) return null;
  const billing = instances.filter(({ teardown }) => teardown !== "confirmed");
  const dph = formatDph(sum(billing, ({ billedDph }) => billedDph));
  return (
    <ConfirmDialog
      danger
      open
      onClose={onClose}
      title={`Move the fleet to Vast account ${otherId}?`}
      description={`It is on account ${id}. If the key was changed by mistake, put the old one back and restart instead.`}
      confirmLabel="Move the fleet"
      onConfirm={() => move.mutateAsync({ accountId: otherId })}
    >
      <p>
        {billing.length === 0
          ? "No instance is left on the old account."
          : `This writes off ${plural(billing.length, "instance")}, and destroys nothing. Up to ${dph} goes on billing on account ${id}, unwatched, until you end it in Vast's console.`}
      </p>
    </ConfirmDialog>
  );
}
