import { Ban, RotateCw } from "lucide-react";
import { useState } from "react";
import { useSession } from "@/app/_lib/session";
import { Button } from "@/app/ui/button";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { IconButton } from "@/app/ui/icon-button";
import { SourceNotice } from "./source-notice";
import type { Task } from "./task-state";
import { useAutopilot } from "./use-autopilot";
import { useCancel, useRetry } from "./use-orders";

type Ordered = Pick<Task, "id" | "state" | "workload">;

/**
 * Cancel or Retry for one task. Both ask first, because a live list can put another task, or the other button, under
 * the pointer. The dialog is kept apart from the row, which may leave the list while it is open.
 */
export function useTaskOrder() {
  const { canOperate } = useSession();
  const [asked, setAsked] = useState<Ordered>();

  function button(task: Ordered, compact = false) {
    if (!canOperate || task.state === "succeeded") return null;
    const [verb, icon] = isOpen(task) ? ["Cancel", Ban] : ["Retry", RotateCw];
    const onClick = () => setAsked(task);
    if (compact) return <IconButton label={`${verb} task ${task.id}`} icon={icon} onClick={onClick} />;
    return (
      <Button icon={icon} variant={isOpen(task) ? "danger-outline" : "secondary"} onClick={onClick}>
        {verb} task
      </Button>
    );
  }
  return { button, dialog: asked && <TaskDialog task={asked} onClose={() => setAsked(undefined)} /> };
}

const isOpen = ({ state }: Ordered) => state === "queued" || state === "running";

function TaskDialog({ task, onClose }: { task: Ordered; onClose: () => void }) {
  const cancel = useCancel();
  const retry = useRetry();
  const status = useAutopilot(task.workload);
  const ids = [task.id];
  return isOpen(task) ? (
    <ConfirmDialog
      danger
      title={`Cancel task ${task.id}?`}
      description="If it is running, it is stopped and its work in progress is lost. It can be retried later."
      confirmLabel="Cancel task"
      cancelLabel="Keep it"
      onConfirm={() => cancel.mutateAsync({ ids })}
      onClose={onClose}
    />
  ) : (
    <ConfirmDialog
      title={`Retry task ${task.id}?`}
      description="It runs again from the start. An autopilot on auto may rent a worker for it."
      confirmLabel="Retry task"
      onConfirm={() => retry.mutateAsync({ ids })}
      onClose={onClose}
    >
      <SourceNotice status={status} />
    </ConfirmDialog>
  );
}
