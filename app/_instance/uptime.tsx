import { formatDuration } from "@/app/_lib/format";
import { Elapsed } from "@/app/ui/relative-time";
import type { InstanceView } from "@/server/core/fleet/view";

/** How long it has been, or was, rented. */
export function Uptime({ instance: { createdAt, killedAt } }: { instance: InstanceView }) {
  if (!killedAt) return <Elapsed since={createdAt} />;
  return formatDuration((Date.parse(killedAt) - Date.parse(createdAt)) / 1000);
}
