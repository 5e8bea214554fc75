import { formatDateTime, formatDuration } from "@/app/_lib/format";
import { useClock } from "@/app/_lib/use-now";

const DAY_SECONDS = 86_400;
const secondsUntil = (at: string, now: number) => (Date.parse(at) - now) / 1000;

export const useEndsSoon = (endsAt: string | null) =>
  useClock((now) => endsAt !== null && secondsUntil(endsAt, now) < DAY_SECONDS);

/** "41d left", and in amber "5h 20m left". */
export function ContractLeft({ endsAt }: { endsAt: string }) {
  const left = useClock((now) => formatDuration(secondsUntil(endsAt, now)).replace(/(?<=d) .*/, ""));
  const soon = useEndsSoon(endsAt);
  return (
    <span title={`The contract ends on ${formatDateTime(endsAt)}`} className={soon ? "text-warn" : undefined}>
      {left} left
    </span>
  );
}
