"use client";
import { formatDateTime, formatDuration, formatRelative, NONE } from "@/app/_lib/format";
import { useClock } from "@/app/_lib/use-now";

type RelativeTimeProps = { at: string | number | null | undefined; lead?: string; className?: string };

/** "5m ago" or "in 3h", after any `lead`, kept current, with the exact time on hover. */
export function RelativeTime({ at, lead, className }: RelativeTimeProps) {
  const text = useClock((now) => (at == null ? NONE : formatRelative(at, now)));
  if (at == null) return NONE;
  return (
    <time dateTime={new Date(at).toISOString()} title={formatDateTime(at)} className={className}>
      {lead ? `${lead} ${text}` : text}
    </time>
  );
}

/** The time since a moment, kept current: "3m 20s". */
export function Elapsed({ since }: { since: string }) {
  return useClock((now) => formatDuration((now - Date.parse(since)) / 1000));
}
