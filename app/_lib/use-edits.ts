import { useState } from "react";
import type { ZodType } from "zod";
import { numberText, readEntry } from "./number-text";

/**
 * A form's edits, laid over what is saved. Untouched fields follow other people's changes, and sending only `changes`
 * never undoes them. `rules` are the schemas of its numbers.
 */
export function useEdits<Values extends object>(saved: Values, rules?: { [Name in keyof Values]?: ZodType }) {
  type Edit = { value?: unknown; text?: string; error?: string };
  const [edits, setEdits] = useState<ReadonlyMap<keyof Values, Edit>>(new Map());
  const edit = (name: keyof Values, next: Edit) => setEdits((before) => new Map(before).set(name, next));
  const changed = [...edits].filter(([name, { value }]) => JSON.stringify(value) !== JSON.stringify(saved[name]));
  const readable = changed.filter(([, { error }]) => !error);
  const changes = Object.fromEntries(readable.map(([name, { value }]) => [name, value])) as Partial<Values>;
  const values: Values = { ...saved, ...changes };

  return {
    values,
    changes,
    dirty: changed.length > 0,
    valid: readable.length === changed.length,
    reset: () => setEdits(new Map()),
    set(next: Partial<Values>) {
      for (const [name, value] of Object.entries(next)) edit(name as keyof Values, { value });
    },
    bind: <Name extends keyof Values>(name: Name) => ({
      value: values[name],
      onChange: (value: Values[Name]) => edit(name, { value }),
    }),
    bindNumber: (name: keyof Values) => ({
      value: edits.get(name)?.text ?? numberText(values[name] as number | null),
      error: edits.get(name)?.error,
      onChange: (text: string) => edit(name, { text, ...readEntry(text, rules?.[name]) }),
    }),
  };
}
