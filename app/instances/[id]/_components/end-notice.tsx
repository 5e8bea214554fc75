import { endText, isLeftAtVast } from "@/app/_instance/instance";
import { formatDph } from "@/app/_lib/format";
import { Notice } from "@/app/ui/notice";
import { RelativeTime } from "@/app/ui/relative-time";
import type { InstanceDetail } from "@/server/core/fleet/view";

function Billing({ instance }: { instance: InstanceDetail }) {
  const { teardown, billedDph, vastId, goneAt } = instance;
  if (teardown === "pending")
    return `Teardown pending: up to ${formatDph(billedDph)} bills until Vast confirms that it is gone.`;
  if (isLeftAtVast(instance))
    return "Nothing was destroyed. It bills at Vast for as long as it lives, but no longer counts here.";
  if (vastId === null) return "No rental of it bills.";
  return <>It no longer bills{goneAt && <RelativeTime lead=": teardown was confirmed" at={goneAt} />}.</>;
}

/** How an instance ended, and whether its rental still bills. */
export function EndNotice({ instance }: { instance: InstanceDetail }) {
  if (instance.state !== "killed") return null;
  return (
    <Notice tone={instance.teardown === "pending" ? "warn" : "info"} title={endText(instance)}>
      <p className="text-muted">
        <Billing instance={instance} />
      </p>
    </Notice>
  );
}
