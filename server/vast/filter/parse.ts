import { closest } from "fastest-levenshtein";
import { readPasted } from "./command";
import { FilterError } from "./error";
import { FIELD_ALIASES, FILTER_FIELDS, packDriverVersion, SCALED_FIELDS, TEXT_FIELDS } from "./fields";
import { vastGpuName } from "./gpus";

export { FilterError };

export type Operator = "eq" | "neq" | "gt" | "gte" | "lt" | "lte" | "in" | "notin";
export type Scalar = string | number | boolean | null;
export type Constraints = Partial<Record<Operator, Scalar | Scalar[]>>;
export type OfferQuery = Record<string, Constraints>;

export const MAX_FILTER_LENGTH = 4000;

/** What Vast's CLI adds to every search. */
export const DEFAULT_QUERY: OfferQuery = { verified: { eq: true }, external: { eq: false }, rentable: { eq: true } };

const OPERATORS = new Map<string, Operator>(
  Object.entries({
    eq: ["=", "==", "eq"],
    neq: ["!=", "neq", "noteq", "not eq"],
    gt: [">", "gt"],
    gte: [">=", "gte"],
    lt: ["<", "lt"],
    lte: ["<=", "lte"],
    in: ["in"],
    notin: ["nin", "notin", "not in"],
  }).flatMap(([operator, spellings]) => spellings.map((spelling) => [spelling, operator as Operator] as const)),
);
const ORDERINGS: readonly Operator[] = ["gt", "gte", "lt", "lte"];
const WILDCARDS = ["any", "*", "?"];
const LITERALS = new Map<string, Scalar>([
  ["true", true],
  ["false", false],
  ["null", null],
  ["none", null],
]);

const FIELD = /(\w+)/.source;
const OPERATOR = /(\s*[=<>!]+|\s+(?:not\s*in|not\s*eq|nin|neq|eq|gte?|lte?|in)(?=[\s[]|$))/.source;
// A bare value stops short of the next clause, so that "num_gpus>= dph<1" is reported as a missing value.
const VALUE = /(\[[^\]]*\]|(?:"[^"]*"|'[^']*'|[^\s"'=<>!])+(?=\s|$))?/.source;
const CLAUSE = new RegExp(`^${FIELD}${OPERATOR}\\s*${VALUE}`, "i");
const SEPARATOR = /^[\s,]+/;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** Turns a filter or a pasted search command of Vast's CLI into the body of an offer search. Clauses merge into `defaults`. */
export function parseFilter(text: string, defaults: OfferQuery = {}): OfferQuery {
  const query = structuredClone(defaults);
  for (const { whole, field, operator, value } of clausesOf(text)) applyClause(query, whole, field, operator, value);
  return query;
}

/** Each clause and its parts, as they were typed. */
export function* clausesOf(text: string) {
  if (text.length > MAX_FILTER_LENGTH) {
    throw new FilterError(`${text.slice(0, 30)}…`, `a filter may have at most ${MAX_FILTER_LENGTH} characters`);
  }
  let rest = readPasted(text).clauses.replace(SEPARATOR, "");
  while (rest) {
    const match = CLAUSE.exec(rest);
    if (!match) throw notAClause(rest);
    const [whole, field = "", operator = "", value = ""] = match;
    yield { whole: whole.trim(), field, operator, value };
    rest = rest.slice(whole.length).replace(SEPARATOR, "");
  }
}

export const operatorOf = (spelling: string) => OPERATORS.get(spelling.trim().toLowerCase().replace(/\s+/, " "));

function notAClause(rest: string): FilterError {
  const [word = rest] = rest.split(/\s/, 1);
  if (/^(&&?|and)$/i.test(word)) return new FilterError(word, "separate clauses with spaces; all of them must hold");
  if (/^(\|\|?|or)$/i.test(word)) return new FilterError(word, "there is no OR; use a list, as in num_gpus in [1,2]");
  return new FilterError(
    word,
    "expected a field, an operator and a value, as in num_gpus>=2. Quote a value that has spaces, or write _ for each",
  );
}

function applyClause(query: OfferQuery, clause: string, name: string, spelling: string, text: string): void {
  const field = resolveField(clause, name.toLowerCase());
  const operator = operatorOf(spelling);
  if (!operator)
    throw new FilterError(clause, `unknown operator ${spelling.trim()}. Use =, !=, >, >=, <, <=, in or notin`);

  const items = splitItems(text);
  const [first] = items;
  if (first === undefined)
    throw new FilterError(clause, "the value is missing, or has a stray quote or operator in it");
  const takesList = operator === "in" || operator === "notin";

  if (items.length === 1 && WILDCARDS.includes(first.toLowerCase())) {
    if (operator !== "eq") throw new FilterError(clause, `${first} works only with =`);
    delete query[field];
    return;
  }
  if (text.startsWith("[") && !text.includes("]")) throw new FilterError(clause, "the list has no closing ]");
  if (takesList && SCALED_FIELDS.has(field)) throw new FilterError(clause, `${field} takes no list; use >= and <=`);
  if (!takesList && items.length > 1) {
    throw new FilterError(clause, "several values need in or notin, and decimals need a point");
  }
  if (ORDERINGS.includes(operator) && !TEXT_FIELDS.includes(field) && field !== "driver_version") {
    requireNumber(clause, field, first);
  }
  const value = takesList ? items.map((item) => convert(clause, field, item)) : single(clause, field, first);
  query[field] = { ...query[field], [operator]: value };
}

function resolveField(clause: string, name: string): string {
  const field = FIELD_ALIASES.get(name) ?? name;
  if (FILTER_FIELDS.includes(field)) return field;
  const nearest = closest(name, [...FILTER_FIELDS, ...FIELD_ALIASES.keys()]);
  throw new FilterError(clause, `unknown field ${name}. Did you mean ${nearest}?`);
}

export function splitItems(text: string): string[] {
  const items = text.replace(/^[,[]+|[,\]]+$/g, "").match(/(?:"[^"]*"|'[^']*'|[^,])+/g) ?? [];
  return items.map((item) => item.replace(/["']/g, "").replaceAll("_", " ").trim()).filter(Boolean);
}

function single(clause: string, field: string, text: string): Scalar {
  const literal = LITERALS.get(text.toLowerCase());
  return literal === undefined ? convert(clause, field, text) : literal;
}

/** Plain numbers stay strings, as the CLI sends them. */
function convert(clause: string, field: string, text: string): Scalar {
  const scale = SCALED_FIELDS.get(field);
  if (scale) return requireNumber(clause, field, text) * scale.factor;
  if (field === "gpu_name") return vastGpuName(text) ?? text;
  if (field === "geolocation" && text.length === 2) return text.toUpperCase();
  if (field !== "driver_version") return text;
  const packed = packDriverVersion(text);
  if (packed === undefined) throw new FilterError(clause, "a driver version has three parts, as in 535.86.05");
  return packed;
}

function requireNumber(clause: string, field: string, text: string): number {
  if (NUMBER.test(text) && Number.isFinite(Number(text))) return Number(text);
  const unit = SCALED_FIELDS.get(field)?.unit;
  throw new FilterError(clause, `${text} is not a number${unit ? `. Give ${field} in ${unit}, without the unit` : ""}`);
}
