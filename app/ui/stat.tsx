import clsx from "clsx";
import type { ReactNode } from "react";
import { TONE_TEXT, type Tone } from "./tone";

type StatProps = {
  label: string;
  value: ReactNode;
  /** Small text after the value. */
  unit?: ReactNode;
  hint?: ReactNode;
  tone?: Tone;
  className?: string;
  children?: ReactNode;
};

/** One headline figure. Goes inside a StatGroup. */
export function Stat({ label, value, unit, hint, tone, className, children }: StatProps) {
  return (
    <dl className={clsx("min-w-0 grow basis-36 px-4 py-3 shadow-[-1px_-1px_var(--color-line)]", className)}>
      <dt className="truncate text-muted text-xs">{label}</dt>
      <dd className="mt-0.5 truncate">
        <span className={clsx("font-semibold text-xl tracking-tight", tone && TONE_TEXT[tone])}>{value}</span>
        {unit && <span className="text-muted text-xs"> {unit}</span>}
      </dd>
      {children && <dd className="my-1.5">{children}</dd>}
      {hint && <dd className="text-muted text-xs">{hint}</dd>}
    </dl>
  );
}

export function StatGroup({ className, children }: { className?: string; children: ReactNode }) {
  return <div className={clsx("flex flex-wrap overflow-clip rounded-lg border bg-surface", className)}>{children}</div>;
}
