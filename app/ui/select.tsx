"use client";
import clsx from "clsx";
import { ChevronDown } from "lucide-react";
import type { ComponentProps } from "react";
import { useFieldProps } from "./field";

type SelectProps<Value> = Omit<ComponentProps<"select">, "onChange" | "value" | "children"> & {
  value: Value;
  /** A bare value is its own label. */
  options: readonly (Value | readonly [value: Value, label: string])[];
  onChange: (value: Value) => void;
};

/** A native select, so phones show their own picker. `className` sizes it. */
export function Select<Value extends string>({ options, onChange, className, ...props }: SelectProps<Value>) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  return (
    <div className={clsx("relative min-w-0", className)}>
      <select
        {...useFieldProps()}
        className="control h-11 appearance-none truncate pr-8 md:h-8"
        onChange={(event) => onChange(event.target.value as Value)}
        {...props}
      >
        {pairs.map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown className="pointer-events-none absolute inset-y-0 right-2 my-auto text-muted" />
    </div>
  );
}
