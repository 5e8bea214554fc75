import clsx from "clsx";
import { WifiOff } from "lucide-react";
import { useEffect } from "react";
import { toast } from "sonner";
import { formatDuration } from "@/app/_lib/format";
import { reconnect, useLive } from "@/app/_lib/live";
import { useClock } from "@/app/_lib/use-now";
import { Button } from "@/app/ui/button";

const MARKS = {
  connecting: { label: "Connecting", dot: "border border-muted" },
  live: { label: "Live", dot: "bg-ok" },
  stale: { label: "Offline", dot: "border border-warn" },
};

export function ConnectionMark() {
  const { label, dot } = MARKS[useLive((live) => live.connection)];
  return (
    <span role="status" aria-label="Connection" className="flex items-center gap-2 text-muted text-xs">
      <span className={clsx("size-2 rounded-full", dot)} />
      {label}
    </span>
  );
}

function explainWait({ target }: MouseEvent) {
  if ((target as Element).closest("a[href^='/']")) toast("It opens once the connection is back.", { id: "waiting" });
}

/** Floats above the page, so that nothing moves when it appears. */
export function StaleBanner() {
  const stale = useLive((live) => live.connection === "stale");
  const lostAt = useLive((live) => live.lostAt);
  const age = useClock(() => (lostAt ? formatDuration((Date.now() - lostAt) / 1000) : null));
  useEffect(() => {
    if (!stale) return;
    addEventListener("click", explainWait);
    return () => removeEventListener("click", explainWait);
  }, [stale]);
  if (!stale) return null;
  return (
    <div className="fixed inset-x-3 top-1.5 z-30 mx-auto flex max-w-md items-center gap-2.5 rounded-lg border border-warn/50 bg-surface py-1.5 pr-1.5 pl-3 shadow-pop md:top-3">
      <WifiOff className="text-warn" />
      <p className="grow">
        <span role="alert" className="font-medium">
          Reconnecting.
        </span>{" "}
        <span className="text-muted tabular-nums">
          {age ? `This data is ${age} old.` : "The manager does not answer."}
        </span>
      </p>
      <Button size="sm" onClick={reconnect}>
        Retry now
      </Button>
    </div>
  );
}
