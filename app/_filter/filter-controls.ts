import { FIELD_ALIASES } from "@/server/vast/filter/fields";
import { clausesOf, FilterError, operatorOf, parseFilter, splitItems } from "@/server/vast/filter/parse";

export interface Control {
  label: string;
  field: string;
  kind: "min" | "max" | "list";
  unit?: string;
  placeholder?: string;
}

export const CONTROLS: Control[] = [
  { label: "GPU models", field: "gpu_name", kind: "list", placeholder: "e.g. RTX 4090, RTX 5090" },
  { label: "Countries", field: "geolocation", kind: "list", placeholder: "e.g. US, DE" },
  { label: "Max price", field: "dph", kind: "max", unit: "$/h" },
  { label: "Min GPUs", field: "num_gpus", kind: "min" },
  { label: "Min VRAM", field: "gpu_ram", kind: "min", unit: "GB" },
  { label: "Min RAM", field: "cpu_ram", kind: "min", unit: "GB" },
  { label: "Min core share", field: "cpu_cores_effective", kind: "min" },
  { label: "Min download", field: "inet_down", kind: "min", unit: "Mb/s" },
  { label: "Min reliability", field: "reliability", kind: "min", unit: "0–1" },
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

function clauseFor({ field, kind }: Control, text: string): string {
  const items = (kind === "list" ? text.split(/[,;]/) : [text.replace(/[\s$]/g, "")])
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

/** Rewrites the control's clause where it stands, and leaves every other as it was typed. */
export function writeControl(filter: string, control: Control, text: string): string {
  const clauses = [...clausesOf(filter)];
  const place = clauses.findIndex((clause) => governs(control, clause));
  const others = clauses.filter((clause) => !governs(control, clause)).map(({ whole }) => whole);
  return others
    .toSpliced(place < 0 ? others.length : place, 0, clauseFor(control, text))
    .filter(Boolean)
    .join(" ");
}
