import clsx from "clsx";
import { formatNumber } from "@/app/_lib/format";
import { TONE_TEXT } from "@/app/ui/tone";
import { type Batch, openCount } from "./batch";
import { TASK_LOOKS, TaskBadge } from "./task-state";

const PARTS = ["succeeded", "failed", "cancelled", "running"] as const;

export function BatchBadge({ batch }: { batch: Batch }) {
  const { queued, running, failed, cancelled } = batch.counts;
  if (running > 0) return <TaskBadge state="running" />;
  if (queued > 0) return <TaskBadge state="queued" />;
  if (failed > 0) return <TaskBadge state="failed" label={`${formatNumber(failed)} failed`} />;
  if (cancelled > 0) return <TaskBadge state="cancelled" label={`${formatNumber(cancelled)} cancelled`} />;
  return <TaskBadge state="succeeded" />;
}

export function BatchBar({ batch }: { batch: Batch }) {
  const { counts, total } = batch;
  return (
    <span
      role="progressbar"
      aria-label="Tasks that have ended"
      aria-valuenow={total - openCount(batch)}
      aria-valuemax={total}
      className="flex h-1.5 overflow-clip rounded-full bg-fg/10"
    >
      {PARTS.filter((state) => counts[state] > 0).map((state) => (
        <span
          key={state}
          title={`${formatNumber(counts[state])} ${state}`}
          // One failure in 100,000 must still show.
          className={clsx(
            "min-w-0.5 bg-current",
            TONE_TEXT[TASK_LOOKS[state].tone],
            state === "running" && "opacity-40",
          )}
          style={{ width: `${(counts[state] / total) * 100}%` }}
        />
      ))}
    </span>
  );
}
