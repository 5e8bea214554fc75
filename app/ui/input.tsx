"use client";
import clsx from "clsx";
import { Search } from "lucide-react";
import type { ComponentProps } from "react";
import { useFieldProps } from "./field";

export function Input({ className, ...props }: ComponentProps<"input">) {
  return <input {...useFieldProps()} className={clsx("control h-11 md:h-8", className)} {...props} />;
}

/** The "/" shortcut focuses the first of these on a page. */
export function SearchInput({ label, className, ...props }: ComponentProps<"input"> & { label: string }) {
  return (
    <div className={clsx("relative min-w-0", className)}>
      <Search className="pointer-events-none absolute inset-y-0 left-2.5 my-auto text-muted" />
      <Input type="search" aria-label={label} placeholder={label} maxLength={200} className="pl-8" {...props} />
    </div>
  );
}
