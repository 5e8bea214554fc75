import { numberText, readNumber } from "@/app/_lib/number-text";
import { countryCode } from "@/server/vast/filter/countries";
import { FIELD_ALIASES } from "@/server/vast/filter/fields";
import { clausesOf, DEFAULT_QUERY, FilterError, operatorOf, parseFilter, splitItems } from "@/server/vast/filter/parse";

export interface Control {
  label: string;
  field: string;
  kind: "min" | "max" | "list";
  unit?: string;
  placeholder?: string;
}

const SHARE = "0–1";

export const CONTROLS: Control[] = [
  { label: "GPU models", field: "gpu_name", kind: "list", placeholder: "e.g. RTX 4090, RTX 5090" },
  { label: "Countries", field: "geolocation", kind: "list", placeholder: "e.g. US, Germany" },
  { label: "Max price", field: "dph", kind: "max", unit: "$/h" },
  { label: "Min GPUs", field: "num_gpus", kind: "min" },
  { label: "Min VRAM", field: "gpu_ram", kind: "min", unit: "GB" },
  { label: "Min RAM", field: "cpu_ram", kind: "min", unit: "GB" },
  { label: "Min core share", field: "cpu_cores_effective", kind: "min" },
  { label: "Min download", field: "inet_down", kind: "min", unit: "Mb/s" },
  { label: "Min reliability", field: "reliability", kind: "min", unit: SHARE },
];

const OPERATORS = { min: ["gte", "gt"], max: ["lte", "lt"], list: ["eq", "in"] };
const canonical = (field: string) => FIELD_ALIASES.get(field.toLowerCase()) ?? field.toLowerCase();

function governs(control: Control, clause: { field: string; operator: string }): boolean {
  return (
    canonical(clause.field) === canonical(control.field) &&
    OPERATORS[control.kind].includes(operatorOf(clause.operator) ?? "")
  );
}

function orFilterError<Result>(read: () => Result): Result | FilterError {
  try {
    return read();
  } catch (error) {
    if (error instanceof FilterError) return error;
    throw error;
  }
}

export function filterProblem(filter: string): string | undefined {
  const query = orFilterError(() => parseFilter(filter));
  return query instanceof FilterError ? query.message : undefined;
}

/** What a control shows. Null while the text cannot be split into clauses. */
export function readControl(filter: string, control: Control): string | null {
  const clauses = orFilterError(() => [...clausesOf(filter)]);
  if (clauses instanceof FilterError) return null;
  const value = clauses.findLast((clause) => governs(control, clause))?.value ?? "";
  return control.kind === "list" ? splitItems(value).join(", ") : value;
}

/** Reads a number control. A share may be given as a percentage. */
export function readAmount({ unit }: Control, text: string): { value?: number; error?: string } {
  if (unit !== SHARE) return readNumber(text, undefined, unit);
  const { value, error } = readNumber(text, undefined, "%");
  if (value === undefined) return { error };
  if (value > 100) return { error: "Enter at most 100%" };
  return { value: value > 1 || text.includes("%") ? Number((value / 100).toPrecision(12)) : value };
}

function itemsOf(control: Control, text: string): string[] {
  if (control.kind !== "list") {
    const { value, error } = readAmount(control, text);
    // What cannot be read stays, as a value that the filter refuses, so that no search runs without it.
    return [error ? `(${text})` : numberText(value)];
  }
  const items = text.split(/[,;]/);
  return control.field === "geolocation" ? items.map((item) => countryCode(item) ?? item) : items;
}

function clauseFor(control: Control, text: string): string {
  const { field, kind } = control;
  const items = itemsOf(control, text)
    .map((item) =>
      item
        .replace(/["'=<>![\]]/g, "")
        .trim()
        .replace(/\s+/g, "_"),
    )
    .filter(Boolean);
  if (items.length === 0) return "";
  if (items.length > 1) return `${field} in [${items.join(",")}]`;
  return `${field}${{ min: ">=", max: "<=", list: "=" }[kind]}${items[0]}`;
}

/** Puts `clause` where the first of those it replaces stands, and leaves every other as it was typed. */
function rewrite(filter: string, replaces: (clause: { field: string; operator: string }) => boolean, clause: string) {
  const clauses = [...clausesOf(filter)];
  const place = clauses.findIndex(replaces);
  const others = clauses.filter((each) => !replaces(each)).map(({ whole }) => whole);
  return others
    .toSpliced(place < 0 ? others.length : place, 0, clause)
    .filter(Boolean)
    .join(" ");
}

export const writeControl = (filter: string, control: Control, text: string) =>
  rewrite(filter, (clause) => governs(control, clause), clauseFor(control, text));

/** Any filter but the empty one leaves unverified machines out, unless it says otherwise. Null if it does not parse. */
export function isVerifiedOnly(filter: string): boolean | null {
  const query = orFilterError(() => parseFilter(filter, filter.trim() ? DEFAULT_QUERY : {}));
  return query instanceof FilterError ? null : query.verified?.eq === true;
}

export const writeVerifiedOnly = (filter: string, only: boolean) =>
  rewrite(filter, ({ field }) => canonical(field) === "verified", `verified=${only || "any"}`);
