import { useState } from "react";
import { plural } from "@/app/_lib/format";
import { Checkbox } from "@/app/ui/checkbox";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { Notice } from "@/app/ui/notice";
import { sum } from "@/server/lib/sum";
import { type Batch, batchTitle, openCount } from "./batch";
import { SourceNotice } from "./source-notice";
import { useAutopilot } from "./use-autopilot";
import { useCancel, useRetry } from "./use-orders";

type BatchDialogProps = { batch: Batch; onClose: () => void };

export function CancelBatchDialog({ batch, onClose }: BatchDialogProps) {
  const cancel = useCancel();
  const { queued, running } = batch.counts;
  const open = openCount(batch);
  return (
    <ConfirmDialog
      danger
      title={`Cancel ${batchTitle(batch)}?`}
      description={
        open === 0
          ? "Every task has ended in the meantime."
          : `${queued > 0 ? `${plural(queued, "queued task")} will not run. ` : ""}Cancelled tasks can be retried later.`
      }
      confirmLabel={`Cancel ${plural(open, "task")}`}
      cancelLabel={open === 0 ? "Close" : "Keep going"}
      disabled={open === 0}
      onConfirm={() => cancel.mutateAsync({ batchId: batch.id })}
      onClose={onClose}
    >
      {running > 0 && (
        <Notice tone="danger" title={`This stops ${plural(running, "running task")}.`}>
          Work in progress is lost.
        </Notice>
      )}
    </ConfirmDialog>
  );
}

const RETRIED = ["failed", "cancelled"] as const;

export function RetryBatchDialog({ batch, onClose }: BatchDialogProps) {
  const retry = useRetry();
  const status = useAutopilot(batch.workload);
  const { counts } = batch;
  const [wanted, setWanted] = useState({ failed: counts.failed > 0, cancelled: counts.failed === 0 });
  const states = RETRIED.filter((state) => wanted[state]);
  const count = sum(states, (state) => counts[state]);
  return (
    <ConfirmDialog
      title={`Retry tasks of ${batchTitle(batch)}?`}
      description="They run again from the start, with the same commands. An autopilot on auto rents workers for them."
      confirmLabel={`Retry ${plural(count, "task")}`}
      disabled={count === 0}
      onConfirm={() => retry.mutateAsync({ batchId: batch.id, states })}
      onClose={onClose}
    >
      <div className="flex flex-col">
        {RETRIED.filter((state) => wanted[state] || counts[state] > 0).map((state) => (
          <Checkbox
            key={state}
            label={plural(counts[state], `${state} task`)}
            checked={wanted[state]}
            onChange={(on) => setWanted({ ...wanted, [state]: on })}
          />
        ))}
      </div>
      <SourceNotice status={status} />
    </ConfirmDialog>
  );
}
