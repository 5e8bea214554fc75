import type { ReactNode } from "react";

type PageHeaderProps = { title: string; badges?: ReactNode; description?: ReactNode; actions?: ReactNode };

/** Also names the browser tab. The shell stacks a page's top-level elements with an even gap. */
export function PageHeader({ title, badges, description, actions }: PageHeaderProps) {
  return (
    <header className="flex flex-wrap items-center justify-between gap-x-4 gap-y-3">
      <title>{`${title} · vast-manager`}</title>
      <div className="min-w-0">
        <div className="flex min-h-8 flex-wrap items-center gap-x-2.5 gap-y-1">
          <h1 className="wrap-anywhere font-semibold text-xl tracking-tight">{title}</h1>
          {badges}
        </div>
        {description && <p className="wrap-anywhere text-muted">{description}</p>}
      </div>
      {actions && <div className="flex min-w-0 flex-wrap items-center gap-2">{actions}</div>}
    </header>
  );
}
