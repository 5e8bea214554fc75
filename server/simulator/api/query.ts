import { z } from "zod";
import { parseJson } from "../../lib/text";
import { satisfies } from "../../vast/filter/match";
import type { Constraints, Operator, Scalar } from "../../vast/filter/parse";
import { type Reply, refusal } from "../model/replies";

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const operator = z.enum(["eq", "neq", "gt", "gte", "lt", "lte", "in", "notin"]);
export const filtersSchema = z.record(z.string(), z.partialRecord(operator, z.union([scalar, z.array(scalar)])));

/** A query parameter that holds JSON. */
export function jsonText<T extends z.ZodType>(schema: T) {
  return z.string().transform(parseJson).pipe(schema);
}

export function invalid(code: string, error: z.ZodError): Reply {
  return refusal(400, code, z.prettifyError(error));
}

/** Builds a test for `filters`. A field for which `read` gives undefined is not simulated, and passes. */
export function matcher<T>(filters: Record<string, Constraints>, read: (item: T, field: string) => Scalar | undefined) {
  const clauses = Object.entries(filters).flatMap(([field, constraints]) =>
    Object.entries(constraints).map(([name, wanted]) => ({ field, operator: name as Operator, wanted })),
  );
  return (item: T) =>
    clauses.every(({ field, operator, wanted }) => {
      const actual = read(item, field);
      return actual === undefined || satisfies(actual, operator, wanted);
    });
}

/** Orders two lists of sort values; null comes first. */
export function compareKeys(a: readonly Scalar[], b: readonly Scalar[], descending: readonly boolean[]): number {
  for (let index = 0; index < a.length; index++) {
    const left = a[index] ?? null;
    const right = b[index] ?? null;
    if (left === right) continue;
    const before = left === null || (right !== null && left < right);
    return before === Boolean(descending[index]) ? 1 : -1;
  }
  return 0;
}

export function encodeToken(value: unknown): string {
  return Buffer.from(JSON.stringify(value)).toString("base64url");
}

export function decodeToken<T>(token: string, schema: z.ZodType<T>): T | undefined {
  return schema.safeParse(parseJson(Buffer.from(token, "base64url").toString())).data;
}

export const keySchema = z.array(scalar);
