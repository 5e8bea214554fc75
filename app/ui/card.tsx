import clsx from "clsx";
import type { ComponentProps } from "react";

/** A bordered surface with no padding of its own. */
export function Card({ className, ...props }: ComponentProps<"div">) {
  return <div className={clsx("min-w-0 rounded-lg border bg-surface", className)} {...props} />;
}
