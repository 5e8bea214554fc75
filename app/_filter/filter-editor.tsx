import clsx from "clsx";
import { useState } from "react";
import { Checkbox } from "@/app/ui/checkbox";
import { Field } from "@/app/ui/field";
import { TextField } from "@/app/ui/input";
import { NumberField } from "@/app/ui/number-field";
import { Textarea } from "@/app/ui/textarea";
import { filterHints } from "@/server/vast/filter/hints";
import {
  CONTROLS,
  type Control,
  filterProblem,
  isVerifiedOnly,
  readAmount,
  readControl,
  writeControl,
  writeVerifiedOnly,
} from "./filter-controls";

type FilterProps = { filter: string; onChange: (filter: string) => void };

/** Simple controls and the filter's text, each following the other. Nothing here calls Vast. */
export function FilterEditor({ filter, onChange, onEnter }: FilterProps & { onEnter?: () => void }) {
  const hints = filterHints(filter);
  const verifiedOnly = isVerifiedOnly(filter);
  return (
    <div className="@container flex flex-col gap-3">
      <div className="grid @2xl:grid-cols-5 @md:grid-cols-3 grid-cols-2 gap-3">
        {CONTROLS.map((control) => (
          <FilterControl key={control.field} control={control} filter={filter} onChange={onChange} />
        ))}
      </div>
      <Checkbox
        label="Verified machines only"
        checked={verifiedOnly ?? true}
        disabled={verifiedOnly === null}
        onChange={(only) => onChange(writeVerifiedOnly(filter, only))}
        className="-my-1 self-start"
      />
      <Field label="Filter" error={filterProblem(filter)} hint={hints.length > 0 && <Hints hints={hints} />}>
        <Textarea
          rows={2}
          value={filter}
          spellCheck={false}
          autoCapitalize="none"
          placeholder="Every offer. To narrow it: num_gpus>=2 dph<=0.9"
          className="field-sizing-content max-h-48 min-h-11 font-mono md:min-h-8 md:text-xs md:leading-5"
          onChange={onChange}
          onKeyDown={(event) => {
            if (!onEnter || event.key !== "Enter" || event.shiftKey) return;
            event.preventDefault();
            onEnter();
          }}
        />
      </Field>
    </div>
  );
}

function Hints({ hints }: { hints: string[] }) {
  return (
    <span role="status" className="flex flex-col gap-1 text-warn">
      {hints.map((hint) => (
        <span key={hint}>{hint}</span>
      ))}
    </span>
  );
}

function FilterControl({ control, filter, onChange }: FilterProps & { control: Control }) {
  // A trailing space or comma is not in the clause yet, and must not vanish while it is being typed.
  const [typed, setTyped] = useState<{ text: string; filter: string }>();
  const stored = readControl(filter, control);
  const value = typed?.filter === filter ? typed.text : (stored ?? "");
  const { label, kind, unit, placeholder } = control;

  function change(text: string) {
    const next = writeControl(filter, control, text);
    setTyped({ text, filter: next });
    onChange(next);
  }

  return (
    <fieldset
      disabled={stored === null}
      className={clsx("min-w-0", control.field === "gpu_name" && "@2xl:col-span-2 @max-md:col-span-2")}
    >
      {kind === "list" ? (
        <TextField label={label} value={value} placeholder={placeholder} maxLength={300} onChange={change} />
      ) : (
        <NumberField
          label={label}
          unit={unit}
          value={value}
          placeholder="Any"
          error={typed?.filter === filter ? readAmount(control, value).error : undefined}
          onChange={change}
        />
      )}
    </fieldset>
  );
}
