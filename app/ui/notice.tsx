import clsx from "clsx";
import { CircleCheck, Info, OctagonAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { TONE_TEXT } from "./tone";

const ICONS = { info: Info, ok: CircleCheck, warn: TriangleAlert, danger: OctagonAlert };

export type NoticeProps = {
  tone?: keyof typeof ICONS;
  title?: ReactNode;
  actions?: ReactNode;
  className?: string;
  children?: ReactNode;
};

/** A tinted message in the flow of a page or dialog. */
export function Notice({ tone = "info", title, actions, className, children }: NoticeProps) {
  const Icon = ICONS[tone];
  return (
    <div
      className={clsx(
        "flex items-center gap-3 rounded-lg border border-current/20 bg-current/6 px-3 py-2",
        TONE_TEXT[tone],
        className,
      )}
    >
      <div className="flex min-w-0 grow gap-2.5">
        <Icon className="mt-0.5" />
        <div className="wrap-anywhere min-w-0 grow text-fg normal-nums">
          {title && <span className="mr-1 font-medium">{title} </span>}
          {children}
        </div>
      </div>
      {actions && <div className="flex shrink-0 gap-2">{actions}</div>}
    </div>
  );
}
