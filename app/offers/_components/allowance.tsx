import { formatNumber } from "@/app/_lib/format";
import { useFleetStatus } from "@/app/_lib/live";
import { Meter } from "@/app/ui/meter";
import { RelativeTime } from "@/app/ui/relative-time";

/** How much of Vast's daily search quota is used. */
export function Allowance() {
  const search = useFleetStatus()?.search;
  if (!search) return null;
  const { rowsUsed, rowsLimit, resetsAt, state } = search;
  const spent = state === "spent";
  return (
    <div title="Vast returns only so many offers a day" className="flex flex-col gap-1 text-muted text-xs">
      <p>
        {spent ? "Search rows spent" : `${formatNumber(rowsUsed)} of ${formatNumber(rowsLimit)} search rows used`} ·
        reset <RelativeTime at={resetsAt} />
      </p>
      <Meter label="Search rows used today" value={spent ? rowsLimit : rowsUsed} max={rowsLimit} />
    </div>
  );
}
