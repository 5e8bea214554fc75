import { TrustKey } from "@/app/_instance/trust-key";
import { Notice } from "@/app/ui/notice";
import { RelativeTime } from "@/app/ui/relative-time";
import type { InstanceView } from "@/server/core/fleet/view";

export function LinkNotice({ instance: { id, link, runnerId } }: { instance: InstanceView }) {
  if (!link?.trouble?.problem) return null;
  const { since, problem, hostKeyChanged } = link.trouble;
  return (
    <Notice tone="warn" title={runnerId === null ? "The manager cannot dial it yet." : "Its SSH link is down."}>
      {problem}. The manager began to dial <RelativeTime at={new Date(since).toISOString()} />, and keeps trying.
      {runnerId !== null && " Its work goes on, until the worker stops the rental for want of an answer."}
      {hostKeyChanged && (
        <div className="mt-2">
          <TrustKey id={id} />
        </div>
      )}
    </Notice>
  );
}
