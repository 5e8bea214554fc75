import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { TONE_TEXT, type Tone } from "./tone";

type BadgeProps = ComponentProps<"span"> & { tone?: Tone; icon?: LucideIcon };

export function Badge({ tone = "neutral", icon: Icon, className, children, ...props }: BadgeProps) {
  return (
    <span
      className={clsx(
        "inline-flex h-5 shrink-0 items-center gap-1 whitespace-nowrap rounded bg-current/10 px-1.5 align-middle font-medium text-xs",
        TONE_TEXT[tone],
        className,
      )}
      {...props}
    >
      {Icon && <Icon className="size-3 stroke-[2.25]" />}
      {children}
    </span>
  );
}
