import type { ReactNode } from "react";
import { formatDph, plural } from "@/app/_lib/format";
import { Notice } from "@/app/ui/notice";
import type { ScalerStatus } from "@/server/features/autopilot/scaler/status";
import { SourceNotice } from "../../_components/source-notice";
import { hasNoWorker } from "../../_components/use-autopilot";

/** What submitting does to the workload's fleet. `children` offer to switch the autopilot to auto. */
export function Outlook({ status, children }: { status: ScalerStatus; children: ReactNode }) {
  const { workload, mode, maxInstances, maxDph } = status;
  const limits = [maxInstances !== null && plural(maxInstances, "instance"), maxDph !== null && formatDph(maxDph, 2)];
  const within = limits.filter(Boolean).join(" and ");
  const autopilot = mode === "off" ? "The autopilot is off" : "The autopilot only suggests";
  return (
    <>
      <SourceNotice status={status} />
      {mode === "auto" ? (
        <Notice tone={within ? "info" : "warn"} title="The autopilot will rent workers for these tasks,">
          {within ? `up to ${within}.` : "limited only by the account's caps."}
        </Notice>
      ) : (
        <Notice tone={hasNoWorker(status) ? "warn" : "info"} title={hasNoWorker(status) && "These tasks would wait."}>
          {hasNoWorker(status)
            ? `${autopilot}, and ${workload} has no worker.`
            : `${autopilot}, so they run on the ${plural(status.runningWorkers + status.bootingWorkers, "worker")} of ${workload}. Billing goes on after the last task.`}
          {children}
        </Notice>
      )}
    </>
  );
}
