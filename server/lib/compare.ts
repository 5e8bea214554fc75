import { isDeepStrictEqual } from "node:util";

/** What the pages call each field. */
export type FieldWords<Values> = Record<keyof Values, { label: string; unit?: string }>;

/** The names whose values `changes` alters. One that is undefined is left as it is. */
export function changedNames<Values extends object>(before: Values, changes: Partial<Values>) {
  const names = Object.keys(changes) as (keyof Values & string)[];
  return names.filter((name) => changes[name] !== undefined && !isDeepStrictEqual(changes[name], before[name]));
}

function valueInWords(value: unknown, unit = ""): string {
  if (value === null || value === undefined) return "none";
  if (typeof value === "boolean") return value ? "on" : "off";
  if (unit.startsWith("$")) return `$${value}${unit.slice(1)}`;
  return /^\w/.test(unit) ? `${value} ${value === 1 ? unit.replace(/s$/, "") : unit}` : `${value}${unit}`;
}

/** The names whose values `changes` alters, and each with its old and new value in words. */
export function compare<Values extends object>(before: Values, changes: Partial<Values>, words: FieldWords<Values>) {
  const after = { ...before, ...changes };
  const changed = changedNames(before, changes);
  const lines = changed.map((name) => {
    const { label, unit } = words[name];
    return `${label}: ${valueInWords(before[name], unit)} → ${valueInWords(after[name], unit)}`;
  });
  return { after, changed, inWords: lines.join(", ") };
}
