import type { AnyTRPCProcedure } from "@trpc/server";
import { TRPC_ERROR_CODES_BY_KEY } from "@trpc/server/rpc";
import type { z } from "zod";
import { appRouter } from "../routers";
import { FIRST_RELEASE } from "../routers/released";
import { API_PREFIX, type Meta } from "../routers/trpc";
import { describeCallers } from "./callers";
import type { ProcedurePath } from "./reply-types";
import { asContent, inputSchemaOf, NAMED, objectOf, REPLIES, refTo, type Schema } from "./schemas";
import { SUMMARIES } from "./summaries";

export const PROCEDURE_ERROR = objectOf({
  error: objectOf({
    message: { type: "string", description: "Names the cause, in words for a person" },
    code: { type: "integer", description: "JSON-RPC's number for data.code" },
    data: objectOf(
      {
        code: { type: "string", enum: Object.keys(TRPC_ERROR_CODES_BY_KEY) },
        httpStatus: { type: "integer" },
        path: { type: "string" },
      },
      ["code", "httpStatus"],
    ),
  }),
});

const WARNINGS: Schema = {
  type: "array",
  items: { type: "string" },
  description: "Among them, any unknown fields that were ignored",
};

/** A procedure with several schemas takes the fields of them all. */
function inputOf(path: string, parsers: z.ZodType[]): Schema {
  const parts = parsers.map(inputSchemaOf);
  const properties = Object.assign({}, ...parts.map((part) => part.properties));
  const required = parts.flatMap((part) => part.required ?? []);
  const isStrict = !FIRST_RELEASE.has(path) || parts.some((part) => part.additionalProperties === false);
  return { ...objectOf(properties, required), ...(isStrict && { additionalProperties: false }) };
}

/** The first release's procedures ignore unknown fields, and say so in any reply that is an object. */
function withWarnings(reply: Schema): Schema {
  const whole = NAMED[reply.$ref?.split("/").at(-1) ?? ""] ?? reply;
  if (whole.anyOf) return { anyOf: whole.anyOf.map(withWarnings) };
  return [whole.type].flat().includes("object")
    ? { ...whole, properties: { warnings: WARNINGS, ...whole.properties } }
    : reply;
}

function resultOf(path: string): Schema {
  const reply = REPLIES[path];
  if (!FIRST_RELEASE.has(path)) return objectOf(reply ? { data: reply } : {});
  return objectOf({ data: withWarnings(reply ?? objectOf({})) }, reply ? ["data"] : []);
}

function describe(path: string, { _def: { type, inputs, meta } }: AnyTRPCProcedure) {
  const { roles, scoped } = (meta ?? {}) as Meta;
  const parsers = inputs as z.ZodType[];
  const input = {
    required: parsers.some((parser) => !parser.safeParse(undefined).success),
    content: asContent(inputOf(path, parsers)),
  };
  const operation = {
    operationId: path,
    tags: [roles ? path.split(".")[0] : "worker"],
    summary: SUMMARIES[path as ProcedurePath],
    ...describeCallers(roles ? { roles, scoped: scoped !== undefined } : "worker"),
    responses: {
      200: { description: "The result", content: asContent(objectOf({ result: resultOf(path) })) },
      default: { description: "A refusal or a failure", content: asContent(refTo("ProcedureError")) },
    },
  };
  // Even with no fields, since tRPC takes a POST only with JSON's content type.
  if (type === "mutation") return { post: { ...operation, requestBody: { ...input, required: true } } };
  return {
    get: { ...operation, ...(parsers.length > 0 && { parameters: [{ name: "input", in: "query", ...input }] }) },
  };
}

/** By URL path, as tRPC serves them one at a time. */
export function describeProcedures() {
  const procedures = Object.entries(appRouter._def.procedures as Record<string, unknown>) as [
    string,
    AnyTRPCProcedure,
  ][];
  return Object.fromEntries(procedures.map(([path, procedure]) => [API_PREFIX + path, describe(path, procedure)]));
}
