import { Field, type FieldProps } from "./field";
import { Input } from "./input";

type NumberFieldProps = Omit<FieldProps, "children"> & {
  /** Shown inside the box, after the number. */
  unit?: string;
  value: string;
  onChange: (text: string) => void;
  placeholder?: string;
};

/** Holds text, for `readNumber`: a native number box reports what it cannot read as empty, and changes on scroll. */
export function NumberField({ label, unit, value, onChange, placeholder, ...field }: NumberFieldProps) {
  return (
    <Field
      label={
        <>
          {label}
          {unit && <span className="sr-only"> ({unit})</span>}
        </>
      }
      {...field}
    >
      <div className="relative">
        <Input
          inputMode="decimal"
          autoComplete="off"
          maxLength={24}
          {...{ value, placeholder, onChange }}
          style={unit ? { paddingRight: `${Math.min(unit.length, 12) + 2}ch` } : undefined}
        />
        <span
          aria-hidden
          className="pointer-events-none absolute top-1/2 right-2.5 max-w-[12ch] -translate-y-1/2 truncate text-muted text-xs"
        >
          {unit}
        </span>
      </div>
    </Field>
  );
}
