import { z } from "zod";
import { Refusal } from "./errors";

/** Scripts often hold an id as text, so digits in quotes are taken too. */
function wholeNumber(max: number) {
  const digits = z.string().trim().regex(/^\d+$/, "must be a whole number").transform(Number);
  return z.union([z.number(), digits], "must be a whole number").pipe(z.number().int().min(0).max(max));
}

export const rowId = wholeNumber(2 ** 31 - 1);
/** A task's log has a negative id. */
export const logId = z
  .union(
    [
      z.number(),
      z
        .string()
        .trim()
        .regex(/^-?\d+$/)
        .transform(Number),
    ],
    "must be a whole number",
  )
  .pipe(z.int32().min(1 - 2 ** 31));
export const byId = z.object({ id: rowId });
/** An id of Vast's: an offer, a machine or an instance. */
export const vastNumber = wholeNumber(Number.MAX_SAFE_INTEGER);
export const plainText = (max: number) =>
  z
    .string()
    .max(max)
    .refine((text) => !/\0|\p{Surrogate}/u.test(text), "must not contain NUL or broken characters");

/** One of these words, in any case. */
export const choice = <Value extends string>(values: readonly Value[]) =>
  z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(values, `must be one of ${values.join(", ")}`));

export const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,127}$/, "a variable's name is letters, digits and underscores, and starts with no digit");

/** Makes a call safe to repeat. */
export const requestId = plainText(200).min(1);
export const reasonText = plainText(500).trim();
export const searchText = plainText(200).trim();

/** Of a bad key, zod's own message says only that it is one. */
export const detailOf = (issue: z.core.$ZodIssue) =>
  (issue.code === "invalid_key" && issue.issues[0]?.message) || issue.message;

export function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, 5)
    .map((issue) => (issue.path.length > 0 ? `${z.core.toDotPath(issue.path)}: ${detailOf(issue)}` : detailOf(issue)))
    .join("; ");
}

export function parseInput<Value>(schema: z.ZodType<Value>, given: unknown): Value {
  const parsed = schema.safeParse(given);
  if (!parsed.success) throw new Refusal("BAD_REQUEST", describeIssues(parsed.error));
  return parsed.data;
}

/** A form sends its empty fields too, and they mean nothing. */
export function parseQuery<Value>(schema: z.ZodType<Value>, url: URL): Value {
  return parseInput(schema, Object.fromEntries([...url.searchParams].filter(([, value]) => value.trim())));
}
