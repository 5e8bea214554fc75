"use client";
import clsx from "clsx";
import { type ReactNode, useId } from "react";

export type ChoiceProps<Value extends string> = {
  label: string;
  value: Value;
  options: readonly { value: Value; label: ReactNode }[];
  onChange: (value: Value) => void;
  className?: string;
};

/** One choice among a few, such as a time range or a mode. Radio buttons underneath. */
export function Segmented<Value extends string>({
  label,
  value,
  options,
  onChange,
  disabled,
  className,
}: ChoiceProps<Value> & { disabled?: boolean }) {
  const name = useId();
  return (
    <div
      role="radiogroup"
      aria-label={label}
      className={clsx("inline-flex max-w-full rounded-md bg-subtle md:p-0.5", disabled && "opacity-60", className)}
    >
      {options.map((option) => (
        <label
          key={option.value}
          className="relative flex h-11 min-w-11 grow items-center justify-center gap-1.5 whitespace-nowrap rounded-[5px] px-2.5 font-medium text-muted text-xs outline-accent hover:text-fg has-checked:bg-surface has-checked:text-fg has-checked:ring-1 has-checked:ring-line-strong has-focus-visible:outline-2 md:h-6 md:min-w-0"
        >
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            disabled={disabled}
            onChange={() => onChange(option.value)}
            className="absolute inset-0 size-full cursor-pointer opacity-0"
          />
          {option.label}
        </label>
      ))}
    </div>
  );
}
