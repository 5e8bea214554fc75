import { Inbox, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

type EmptyStateProps = { icon?: LucideIcon; title: string; action?: ReactNode; children?: ReactNode };

export function EmptyState({ icon: Icon = Inbox, title, action, children }: EmptyStateProps) {
  return (
    <div className="flex flex-col items-center gap-1 px-6 py-10 text-center">
      <span className="mb-2 rounded-lg border bg-subtle p-2.5 text-muted">
        <Icon className="size-5" />
      </span>
      <p className="font-medium">{title}</p>
      {children && <p className="wrap-anywhere max-w-md text-muted">{children}</p>}
      {action && <div className="mt-3 flex gap-2">{action}</div>}
    </div>
  );
}
