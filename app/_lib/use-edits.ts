import { useState } from "react";
import type { ZodType } from "zod";
import { numberText, readEntry } from "./number-text";

/** `over` is the saved value, as JSON, when the edit began. */
type Edit = { value?: unknown; text?: string; error?: string; over?: string };

const json = (value: unknown) => JSON.stringify(value) ?? "";

/**
 * A form's edits, laid over what is saved. Untouched fields follow other people's changes, and sending only `changes`
 * never undoes them. `rules` are the schemas of its numbers, and `words` give their units.
 */
export function useEdits<Values extends object>(
  saved: Values,
  rules?: { [Name in keyof Values]?: ZodType },
  words?: { [Name in keyof Values]?: { label: string; unit?: string } },
) {
  const [edits, setEdits] = useState<ReadonlyMap<keyof Values, Edit>>(new Map());
  const edit = (name: keyof Values, next: Edit) =>
    setEdits((before) => new Map(before).set(name, { ...next, over: before.get(name)?.over ?? json(saved[name]) }));
  const changed = [...edits].filter(([name, { value }]) => json(value) !== json(saved[name]));
  const readable = changed.filter(([, { error }]) => !error);
  const changes = Object.fromEntries(readable.map(([name, { value }]) => [name, value])) as Partial<Values>;
  const values: Values = { ...saved, ...changes };

  return {
    values,
    changes,
    dirty: changed.length > 0,
    valid: readable.length === changed.length,
    /** The edited fields that someone else has changed since. */
    clashes: changed
      .filter(([name, { over }]) => over !== undefined && over !== json(saved[name]))
      .map(([name]) => name),
    /** Forgets the edits of this render. Held from before a save, it keeps what was typed while that was under way. */
    reset: () =>
      setEdits((latest) => {
        const later = [...latest].filter(([name, edit]) => edit !== edits.get(name));
        return new Map(later.map(([name, edit]) => [name, { ...edit, over: undefined }]));
      }),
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
      onChange: (text: string) => edit(name, { text, ...readEntry(text, rules?.[name], words?.[name]?.unit) }),
    }),
  };
}
