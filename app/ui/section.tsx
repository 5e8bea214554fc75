import clsx from "clsx";
import type { ReactNode } from "react";

type SectionProps = {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** No padding around the body, for tables and lists that run edge to edge. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
};

/** A card with a heading. */
export function Section({ title, description, actions, flush, className, children }: SectionProps) {
  return (
    <section aria-label={title} className={clsx("flex min-w-0 flex-col rounded-lg border bg-surface", className)}>
      <div className="flex min-h-11 flex-wrap items-center justify-between gap-x-4 gap-y-2 border-b px-4 py-1.5">
        <div className="min-w-0 grow basis-24">
          <h2 className="wrap-anywhere font-semibold">{title}</h2>
          {description && <p className="text-muted text-xs">{description}</p>}
        </div>
        {actions && <div className="flex min-w-0 flex-wrap items-center gap-2">{actions}</div>}
      </div>
      <div className={clsx("min-h-0 grow", flush ? "overflow-clip rounded-b-lg" : "p-4")}>{children}</div>
    </section>
  );
}
