import { formatBytes, formatDuration, formatNumber } from "@/app/_lib/format";
import { Meter } from "@/app/ui/meter";
import { Stat } from "@/app/ui/stat";
import type { CuzkStatus } from "@/server/store/shapes/cuzk-status";

export function DaemonStats({ status: { memory, synthesis, counters, uptime_secs } }: { status: CuzkStatus }) {
  return (
    <div className="flex flex-wrap">
      {memory && (
        <Stat label="Memory" value={formatBytes(memory.used_bytes)} hint={`of ${formatBytes(memory.total_bytes)}`}>
          <Meter label="Memory in use" value={memory.used_bytes} max={memory.total_bytes} />
        </Stat>
      )}
      {synthesis && synthesis.active !== null && (
        <Stat label="Synthesis slots" value={synthesis.active} hint={`of ${synthesis.max_concurrent} busy`}>
          <Meter label="Synthesis slots in use" value={synthesis.active} max={synthesis.max_concurrent} tone="info" />
        </Stat>
      )}
      {counters && (
        <>
          <Stat
            label="Completed"
            value={formatNumber(counters.total_completed)}
            hint={uptime_secs !== null && `in ${formatDuration(uptime_secs)}`}
          />
          <Stat
            label="Failed"
            value={formatNumber(counters.total_failed)}
            tone={counters.total_failed > 0 ? "danger" : undefined}
            hint={`${formatNumber(counters.queue_depth)} queued`}
          />
        </>
      )}
    </div>
  );
}
