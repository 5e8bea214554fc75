"use client";
import clsx from "clsx";
import type { ComponentProps } from "react";
import { useFieldProps } from "./field";

type TextareaProps = Omit<ComponentProps<"textarea">, "onChange"> & { onChange: (text: string) => void };

export function Textarea({ className, onChange, ...props }: TextareaProps) {
  const own = { rows: 4, className: clsx("control block py-1.5", className), ...props };
  return <textarea {...useFieldProps()} onChange={(event) => onChange(event.target.value)} {...own} />;
}
