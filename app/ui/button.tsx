import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import Link from "next/link";
import type { ComponentProps } from "react";

const VARIANTS = {
  primary: "bg-fg text-on-solid hover:bg-fg/85",
  secondary: "border border-line-strong bg-surface text-fg hover:bg-subtle",
  ghost: "text-muted hover:bg-fg/6 hover:text-fg",
  danger: "bg-danger-solid text-white hover:brightness-90",
  "danger-outline": "border border-line-strong bg-surface text-danger hover:bg-danger/8",
};
const SIZES = { sm: "px-3 md:h-7 md:px-2 md:text-xs", md: "px-3.5 md:h-8 md:px-3", square: "w-11 md:size-7" };

export type ButtonLook = { variant?: keyof typeof VARIANTS; size?: keyof typeof SIZES; icon?: LucideIcon };

function buttonClass({ variant = "secondary", size = "md" }: ButtonLook) {
  return clsx(
    "inline-flex h-11 shrink-0 select-none items-center justify-center gap-1.5 whitespace-nowrap rounded-md font-medium",
    "disabled:pointer-events-none disabled:opacity-50",
    VARIANTS[variant],
    SIZES[size],
  );
}

type ButtonLinkProps = ComponentProps<"a"> & ButtonLook & { href: string; prefetch?: boolean };
export type ButtonProps = ComponentProps<"button"> & ButtonLook & { loading?: boolean };

export function Button({ variant, size, icon: Icon, loading, disabled, className, children, ...props }: ButtonProps) {
  return (
    <button
      type="button"
      disabled={disabled || loading}
      className={clsx(buttonClass({ variant, size }), className)}
      {...props}
    >
      {loading ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function ButtonLink({ variant, size, icon: Icon, className, children, ...props }: ButtonLinkProps) {
  // Next's link would try to open a file as a page.
  const Anchor = props.download ? "a" : Link;
  return (
    <Anchor className={clsx(buttonClass({ variant, size }), className)} {...props}>
      {Icon && <Icon />}
      {children}
    </Anchor>
  );
}
