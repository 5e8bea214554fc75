import { formatDuration } from "@/app/_lib/format";
import { useClock } from "@/app/_lib/use-now";
import { Meter } from "@/app/ui/meter";
import { Elapsed, RelativeTime } from "@/app/ui/relative-time";
import type { InstanceView } from "@/server/core/fleet/view";

/** Time in the present state, against its deadline if it has one. For an idle instance, its idle time. */
export function StateTimer({ instance: { state, stateSince, deadlineAt, idleSince } }: { instance: InstanceView }) {
  const start = Date.parse(stateSince);
  const allowedMs = deadlineAt ? Date.parse(deadlineAt) - start : null;
  const percentUsed = useClock((now) =>
    allowedMs ? Math.min(100, Math.floor(((now - start) / allowedMs) * 100)) : null,
  );
  return (
    <span className="inline-flex items-center gap-2 whitespace-nowrap text-muted text-xs">
      {state !== "killed" && percentUsed !== null && (
        <Meter
          label="Deadline used"
          value={percentUsed}
          max={100}
          tone={percentUsed < 80 ? "neutral" : undefined}
          className="w-7 shrink-0"
        />
      )}
      {state === "killed" ? (
        <RelativeTime at={stateSince} />
      ) : (
        <span>
          <Elapsed since={(state === "running" && idleSince) || stateSince} />
          {allowedMs !== null && ` of ${formatDuration(Math.round(allowedMs / 1000))}`}
        </span>
      )}
    </span>
  );
}
