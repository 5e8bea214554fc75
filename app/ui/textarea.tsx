"use client";
import clsx from "clsx";
import type { ComponentProps } from "react";
import { useFieldProps } from "./field";

export function Textarea({ className, ...props }: ComponentProps<"textarea">) {
  return <textarea rows={4} {...useFieldProps()} className={clsx("control block py-1.5", className)} {...props} />;
}
