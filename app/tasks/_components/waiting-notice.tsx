import { useMutation } from "@tanstack/react-query";
import Link from "next/link";
import { useState } from "react";
import { plural } from "@/app/_lib/format";
import { autopilotPath, offersPath } from "@/app/_lib/paths";
import { useSession } from "@/app/_lib/session";
import { Button } from "@/app/ui/button";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { Notice } from "@/app/ui/notice";
import type { ScalerStatus } from "@/server/features/autopilot/scaler/status";
import { hasNoWorker, useAutopilot, useSwitchToAuto } from "./use-autopilot";

/** Says why queued tasks wait, if no worker runs to take them. */
export function WaitingNotice({ workload }: { workload: string }) {
  const status = useAutopilot(workload);
  const { canOperate } = useSession();
  const [switching, setSwitching] = useState(false);
  if (!status || status.runningWorkers > 0) return null;
  if (!hasNoWorker(status))
    return (
      <Notice title={`${plural(status.bootingWorkers, "worker")} booting.`}>Tasks start when one is ready.</Notice>
    );

  const autopilot = (
    <Link href={autopilotPath(workload)} prefetch={false} className="link">
      autopilot
    </Link>
  );
  const isAuto = status.mode === "auto";
  if (status.demand.source !== "tasks") {
    return (
      <Notice tone="warn" title="Tasks wait: no worker is running.">
        The {autopilot} does not rent for them, because its demand source is no longer Tasks.
      </Notice>
    );
  }
  if (isAuto) {
    const obstacle = status.plan?.obstacle;
    return (
      <Notice tone={obstacle ? "warn" : "info"} title="No worker is running yet.">
        The {autopilot} {obstacle ? `is held up. ${obstacle}` : "is looking for one."}
      </Notice>
    );
  }
  return (
    <Notice
      tone="warn"
      title="Tasks wait: no worker is running."
      className="max-md:flex-wrap"
      actions={canOperate && <Button onClick={() => setSwitching(true)}>Switch to auto…</Button>}
    >
      The {autopilot} {status.mode === "off" ? "is off" : "rents only what is approved"}. Workers can also be rented{" "}
      <Link href={offersPath(workload)} prefetch={false} className="link">
        by hand
      </Link>
      .{switching && <SwitchDialog status={status} onClose={() => setSwitching(false)} />}
    </Notice>
  );
}

function SwitchDialog({ status, onClose }: { status: ScalerStatus; onClose: () => void }) {
  const { isReady, fields, apply } = useSwitchToAuto(status);
  const save = useMutation({ mutationFn: apply });
  return (
    <ConfirmDialog
      title={`Switch the autopilot of ${status.workload} to auto?`}
      description="This spends money: it rents workers for the queued tasks, and lets them go when none is left."
      confirmLabel="Switch to auto"
      disabled={!isReady}
      onConfirm={() => save.mutateAsync(status.workload)}
      onClose={onClose}
    >
      {fields}
    </ConfirmDialog>
  );
}
