import { z } from "zod";
import { Refusal } from "../../lib/errors";
import { nearMiss } from "../../lib/near-miss";

/** A body can hold a hundred thousand names, of any length. */
const MOST_NAMED = 10;
const LONGEST_NAME = 64;

type Schema = z.core.$ZodType;
type Fields = Record<string, unknown>;

interface Stray {
  /** Such as `limits.maxhours`, or `machines[].note`. */
  path: string;
  meant: string | undefined;
  /** Its object takes no unknown field. */
  strict: boolean;
}

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The schemas that first meet the caller's value, without their defaults, transforms and the like. */
function unwrap(schema: Schema): Schema[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "pipe") return unwrap(def.in);
  if (def.type === "union") return def.options.flatMap(unwrap);
  return "innerType" in def ? unwrap(def.innerType) : [schema];
}

/** What a value is checked against. It is worked out once for each place in an input. */
interface Outline {
  known: string[];
  strict: boolean;
  /** Undefined where no object is expected. */
  fields: Map<string, Outline> | undefined;
  element: Outline | undefined;
}

function outlineOf(schemas: Schema[]): Outline {
  const bare = schemas.flatMap(unwrap);
  const elements = bare.flatMap((schema) => (schema instanceof z.ZodArray ? [schema.element] : []));
  const objects = bare.filter((schema) => schema instanceof z.ZodObject);
  const known = objects.flatMap(({ shape }) => Object.keys(shape));
  const inner = (name: string) => outlineOf(objects.flatMap(({ shape }) => shape[name] ?? []));
  return {
    known,
    strict: objects.some(({ def }) => def.catchall instanceof z.ZodNever),
    fields: objects.length > 0 ? new Map(known.map((name) => [name, inner(name)])) : undefined,
    element: elements.length > 0 ? outlineOf(elements) : undefined,
  };
}

const outlines = new WeakMap<Schema[], Outline>();

function* findStrays({ known, strict, fields, element }: Outline, value: unknown, prefix: string): Generator<Stray> {
  if (Array.isArray(value)) {
    if (element) for (const item of value) yield* findStrays(element, item, `${prefix.slice(0, -1)}[].`);
    return;
  }
  if (!fields || !isFields(value)) return;
  for (const [name, inner] of Object.entries(value)) {
    const outline = fields.get(name);
    if (!outline) {
      const meant = nearMiss(name, known);
      yield { path: prefix + name.slice(0, LONGEST_NAME), meant: meant && prefix + meant, strict };
    } else if (typeof inner === "object") yield* findStrays(outline, inner, `${prefix}${name}.`);
  }
}

function inWords(strays: Stray[], verdict: string): string[] {
  const lines = strays.map(({ path, meant }) => `${path}: ${verdict}${meant ? `. Did you mean ${meant}?` : ""}`);
  return [...new Set(lines)].slice(0, MOST_NAMED);
}

/**
 * Refuses a misspelt field, and any unknown one unless `lenient`. Returns a warning for each that is ignored.
 * An input that forgives bad values with `.catch`, as a heartbeat's does, forgives bad names too.
 */
export function checkFields(schemas: Schema[], input: unknown, lenient: boolean): string[] {
  const outline = outlines.get(schemas) ?? outlineOf(schemas.length > 0 ? schemas : [z.object()]);
  outlines.set(schemas, outline);
  const strays = [...findStrays(outline, input, "")];
  const forgiving = lenient && schemas.some((schema) => schema instanceof z.ZodCatch);
  const refused = forgiving ? [] : strays.filter(({ meant, strict }) => meant || strict || !lenient);
  if (refused.length > 0) throw new Refusal("BAD_REQUEST", inWords(refused, "there is no such field").join("; "));
  return inWords(strays, "there is no such field, so it was ignored");
}

/** Only a query's whole reply has them all. One by itself is an attempt to set it, or a slip: `dph` for `maxDph`. */
export function withoutEchoed(readOnly: readonly string[], input: unknown, later: readonly string[] = []): unknown {
  if (!isFields(input)) return input;
  const isWhole = readOnly.every((name) => name in input);
  // A program that takes out the read-only fields that it knows sends the `later` ones back, with the `version`.
  const echoed = isWhole ? [...readOnly, ...later] : "version" in input ? later : [];
  return Object.fromEntries(Object.entries(input).filter(([name]) => !echoed.includes(name)));
}

/** A reply that is a list has no place for them. */
export function withWarnings(reply: unknown, warnings: string[]): unknown {
  const fields = reply ?? {};
  if (warnings.length === 0 || !isFields(fields)) return reply;
  return { ...fields, warnings: [...(Array.isArray(fields.warnings) ? fields.warnings : []), ...warnings] };
}
