import clsx from "clsx";
import type { ReactNode } from "react";
import { NONE } from "@/app/_lib/format";

/** A list of labelled values. */
export function Facts({ items, className }: { items: [label: string, value: ReactNode][]; className?: string }) {
  return (
    <dl className={clsx("grid grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-4 gap-y-2", className)}>
      {items.map(([label, value]) => (
        <div key={label} className="contents">
          <dt className="text-muted">{label}</dt>
          <dd className="wrap-anywhere text-right">{value ?? NONE}</dd>
        </div>
      ))}
    </dl>
  );
}
