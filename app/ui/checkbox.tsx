import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";

type CheckboxProps = Omit<ComponentProps<"input">, "onChange" | "type" | "ref"> & {
  label: ReactNode;
  hideLabel?: boolean;
  indeterminate?: boolean;
  onChange: (checked: boolean) => void;
};

export function Checkbox({ label, hideLabel, indeterminate = false, onChange, className, ...props }: CheckboxProps) {
  return (
    <label
      className={clsx(
        "relative inline-flex min-h-11 cursor-pointer items-center gap-2 align-middle md:min-h-7",
        hideLabel && "min-w-11 justify-center md:min-w-7",
        className,
      )}
    >
      <input
        type="checkbox"
        ref={(input) => {
          if (input) input.indeterminate = indeterminate;
        }}
        className="size-4 shrink-0 cursor-pointer accent-accent md:size-3.5"
        onChange={(event) => onChange(event.target.checked)}
        {...props}
      />
      <span className={clsx(hideLabel && "sr-only")}>{label}</span>
    </label>
  );
}
