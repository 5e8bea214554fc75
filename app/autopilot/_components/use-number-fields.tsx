import { useState } from "react";
import type { z } from "zod";
import { readEntry } from "@/app/_lib/number-text";
import { Field } from "@/app/ui/field";
import { Input } from "@/app/ui/input";

/** A form's numeric fields. Only those that were edited are sent, so another operator's changes survive. */
export function useNumberFields<Values extends Record<string, number | null>>(
  saved: Values,
  rules: Record<keyof Values, z.ZodType>,
) {
  type Name = keyof Values & string;
  const [drafts, setDrafts] = useState<Partial<Record<Name, string>>>({});
  const edits = new Map(
    (Object.entries(drafts) as [Name, string][]).map(([name, text]) => [name, readEntry(text, rules[name])]),
  );

  return {
    changes: Object.fromEntries([...edits].map(([name, { value }]) => [name, value])) as Partial<Values>,
    dirty: [...edits].some(([name, { value }]) => value !== saved[name]),
    valid: [...edits.values()].every(({ error }) => !error),
    reset: () => setDrafts({}),
    field: (name: Name, label: string, more: { hint?: string; placeholder?: string; className?: string } = {}) => (
      <Field label={label} hint={more.hint} error={edits.get(name)?.error} className={more.className}>
        <Input
          inputMode="decimal"
          autoComplete="off"
          maxLength={24}
          placeholder={more.placeholder}
          value={drafts[name] ?? saved[name] ?? ""}
          onChange={(event) => setDrafts({ ...drafts, [name]: event.target.value })}
        />
      </Field>
    ),
  };
}
