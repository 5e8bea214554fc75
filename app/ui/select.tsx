"use client";
import clsx from "clsx";
import { ChevronDown } from "lucide-react";
import type { ComponentProps } from "react";
import { useFieldProps } from "./field";

/** A native select, so phones show their own picker. `className` sizes it. */
export function Select({ className, ...props }: ComponentProps<"select">) {
  return (
    <div className={clsx("relative min-w-0", className)}>
      <select {...useFieldProps()} className="control h-11 appearance-none truncate pr-8 md:h-8" {...props} />
      <ChevronDown className="pointer-events-none absolute inset-y-0 right-2 my-auto text-muted" />
    </div>
  );
}
