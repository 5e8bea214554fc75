import { Notice } from "@/app/ui/notice";
import type { ScalerStatus } from "@/server/features/autopilot/scaler/status";

function whatIsReplaced({ demand: { source }, targetRate }: ScalerStatus): string | undefined {
  if (source === "push") return "its pushed demand";
  if (source === "curio") return "its Curio database";
  return source === "none" && targetRate ? "a target that is held at all times" : undefined;
}

/** Submitting and retrying both make tasks the demand source. */
export function SourceNotice({ status }: { status: ScalerStatus | undefined }) {
  const replaced = status && whatIsReplaced(status);
  if (!replaced) return null;
  return (
    <Notice tone="warn" title={`This makes tasks the demand source of ${status.workload},`}>
      in place of {replaced}. Its autopilot will keep workers only while there are tasks.
    </Notice>
  );
}
