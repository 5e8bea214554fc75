import { packDriverVersion, SCALED_FIELDS, SWITCH_FIELDS, unpackDriverVersion } from "./fields";
import type { OfferQuery, Operator, Scalar } from "./parse";

type OfferRow = Readonly<Record<string, unknown>>;

const WORDS: Record<Operator, string> = {
  eq: "",
  neq: "anything but ",
  gt: "above ",
  gte: "at least ",
  lt: "below ",
  lte: "at most ",
  in: "one of ",
  notin: "none of ",
};

/** The clauses that a raw Vast offer breaks, in words. */
export function brokenClauses(query: OfferQuery, row: OfferRow): string[] {
  return Object.entries(query).flatMap(([field, constraints]) =>
    (Object.entries(constraints) as [Operator, Scalar | Scalar[]][])
      .filter(([operator, wanted]) => !matches({ [field]: { [operator]: wanted } }, row))
      .map(([operator, wanted]) => {
        const actual = display(field, comparableValue(row, field));
        const limit = [wanted].flat().map((value) => display(field, value));
        return `${field} is ${actual}, but must be ${WORDS[operator]}${limit.join(", ")}`;
      }),
  );
}

/** Whether a raw Vast offer breaks no clause. A field that the row lacks breaks nothing. */
export function matches(query: OfferQuery, row: OfferRow): boolean {
  return Object.entries(query).every(([field, constraints]) => {
    const actual = comparableValue(row, field);
    if (actual === null || SWITCH_FIELDS.includes(field)) return true;
    return Object.entries(constraints).every(([operator, wanted]) => satisfies(actual, operator as Operator, wanted));
  });
}

/** A row's value in the form that filters use, or null if it has none. */
export function comparableValue(row: OfferRow, field: string): Scalar {
  const value = field === "reliability" ? (row.reliability ?? row.reliability2) : row[field];
  if (typeof value === "number" || typeof value === "boolean") return value;
  if (typeof value !== "string") return null;
  if (field === "geolocation") return value.split(",").at(-1)?.trim() || null;
  if (field !== "driver_version") return value.trim() || null;
  // Some drivers have two parts, such as 550.120.
  return packDriverVersion(value.trim().replace(/^\d+\.\d+$/, "$&.0")) ?? null;
}

export function satisfies(actual: Scalar, operator: Operator, wanted: Scalar | Scalar[]): boolean {
  if (Array.isArray(wanted)) return wanted.some((item) => compare(actual, item) === 0) === (operator === "in");
  const order = compare(actual, wanted);
  switch (operator) {
    case "eq":
    case "in":
      return order === 0;
    case "neq":
    case "notin":
      return order !== 0;
    case "gt":
      return order > 0;
    case "gte":
      return order >= 0;
    case "lt":
      return order < 0;
    case "lte":
      return order <= 0;
  }
}

/** Vast's prices are float sums: 0.1 + 0.2 must not break `dph<=0.3`. */
export const ROUNDING_ERROR = 1e-9;

function compare(a: Scalar, b: Scalar): number {
  if (a === null || b === null) return a === b ? 0 : Number.NaN;
  const difference = Number(a) - Number(b);
  if (!Number.isNaN(difference)) return Math.abs(difference) < ROUNDING_ERROR ? 0 : difference;
  const [left, right] = [String(a).toLowerCase(), String(b).toLowerCase()];
  return left === right ? 0 : left < right ? -1 : 1;
}

function display(field: string, value: Scalar): string {
  if (typeof value !== "number") return String(value);
  if (field === "driver_version") return unpackDriverVersion(value);
  const scale = SCALED_FIELDS.get(field);
  const rounded = Number((value / (scale?.factor ?? 1)).toFixed(4));
  return scale ? `${rounded} ${scale.unit}` : String(rounded);
}

/** Both at once. Names and ids in `stratum` replace those in `query`, so they must have passed it. */
export function within(query: OfferQuery, stratum: OfferQuery): OfferQuery {
  const both = { ...query };
  for (const [field, narrower] of Object.entries(stratum)) {
    const merged = { ...query[field], ...narrower };
    for (const [operator, tightest] of [
      ["gt", Math.max],
      ["gte", Math.max],
      ["lte", Math.min],
    ] as const) {
      const bounds = [query[field]?.[operator], narrower[operator]].filter((bound) => bound !== undefined);
      if (bounds.length > 0) merged[operator] = tightest(...bounds.map(Number));
    }
    both[field] = merged;
  }
  return both;
}
