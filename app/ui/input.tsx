"use client";
import clsx from "clsx";
import { Search } from "lucide-react";
import type { ComponentProps } from "react";
import { Field, type FieldProps, useFieldProps } from "./field";

export type InputProps = Omit<ComponentProps<"input">, "onChange"> & { onChange?: (text: string) => void };

export function Input({ className, onChange, ...props }: InputProps) {
  const own = { className: clsx("control h-11 md:h-8", className), ...props };
  return <input {...useFieldProps()} onChange={(event) => onChange?.(event.target.value)} {...own} />;
}

export function TextField({ label, hint, error, className, ...props }: Omit<FieldProps, "children"> & InputProps) {
  return (
    <Field {...{ label, hint, error, className }}>
      <Input {...props} />
    </Field>
  );
}

/** The "/" shortcut focuses the first of these on a page. */
export function SearchInput({ label, className, ...props }: InputProps & { label: string }) {
  return (
    <div className={clsx("relative min-w-0", className)}>
      <Search className="pointer-events-none absolute inset-y-0 left-2.5 my-auto text-muted" />
      <Input type="search" aria-label={label} placeholder={label} maxLength={200} className="pl-8" {...props} />
    </div>
  );
}
