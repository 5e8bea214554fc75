import { z } from "zod";
import { periodInput } from "../../features/costs/period";
import { SCHEMA_PATH } from "../../features/fleet-file/schema";
import { READERS } from "../../store/shapes/roles";
import { endpointsQuery } from "../routes/endpoints";
import { logSelection } from "../routes/log-download";
import { signInBody } from "../routes/sign-in";
import { bootInput, REGISTER_PATH, TRIAL_PATH } from "../routes/trial-witness";
import { type Callers, describeCallers } from "./callers";
import { asContent, inputSchemaOf, objectOf, REPLIES, refTo, type Schema } from "./schemas";

export const ROUTE_ERROR = objectOf({ error: { type: "string" } });

interface RouteDescription {
  id: string;
  summary: string;
  callers: Callers;
  query?: z.ZodType;
  body?: Schema;
  /** By status. Any other is a `RouteError`. */
  responses: Record<number, { description: string; content?: object }>;
}

const READER: Callers = { roles: READERS, scoped: true };
const text = (description: string, type = "text/plain") => ({
  description,
  content: asContent({ type: "string" }, type),
});
const json = (description: string, schema: Schema | null | undefined) => ({
  description,
  content: asContent(schema ?? {}),
});

const JSON_RPC: Schema = {
  type: "object",
  description: "A JSON-RPC message of the Model Context Protocol",
  properties: { jsonrpc: { const: "2.0" } },
  required: ["jsonrpc"],
  additionalProperties: true,
};
const noMcpSession = (id: string): RouteDescription => ({
  id,
  summary: "Always refused: the MCP server keeps no sessions or streams",
  callers: "anyone",
  responses: { 405: json("Send a POST", refTo("RouteError")) },
});

/** Keyed as they are served. A test fails for one that is missing. */
const ROUTES: Record<string, RouteDescription> = {
  "GET /healthz": {
    id: "health",
    summary: "Whether this replica is ready, and leads",
    callers: "anyone",
    responses: {
      200: json("Ready", REPLIES["GET /healthz"]),
      503: json("It is starting, or its database does not answer", {
        anyOf: [REPLIES["GET /healthz"] ?? {}, refTo("RouteError")],
      }),
    },
  },
  "GET /metrics": {
    id: "metrics",
    summary: "Prometheus metrics",
    callers: READER,
    responses: { 200: text("Prometheus's text format") },
  },
  "GET /api/openapi.json": {
    id: "openApi",
    summary: "This document",
    callers: "anyone",
    responses: {
      200: json("OpenAPI 3.1", { ...objectOf({ openapi: { type: "string" } }), additionalProperties: true }),
    },
  },
  [`GET ${SCHEMA_PATH}`]: {
    id: "fleetFileSchema",
    summary: "The JSON Schema of fleet files",
    callers: "anyone",
    responses: {
      200: json("For an editor", { ...objectOf({ $schema: { type: "string" } }), additionalProperties: true }),
    },
  },
  "GET /api/endpoints": {
    id: "endpoints",
    summary: "The public addresses of a workload's ready workers",
    callers: READER,
    query: endpointsQuery,
    responses: { 200: json("In the format that was asked for", REPLIES["GET /api/endpoints"]) },
  },
  "GET /api/costs.csv": {
    id: "costsCsv",
    summary: "The cost ledger",
    callers: READER,
    query: periodInput,
    responses: { 200: text("A line for each instance and day", "text/csv") },
  },
  "GET /api/logs/download": {
    id: "downloadLog",
    summary: "A whole log as text",
    callers: READER,
    query: logSelection,
    responses: { 200: text("The log") },
  },
  "POST /mcp": {
    id: "mcp",
    summary: "The Model Context Protocol, over Streamable HTTP",
    callers: READER,
    body: JSON_RPC,
    responses: {
      200: {
        description: "The answer",
        content: { ...asContent(JSON_RPC), ...asContent({ type: "string" }, "text/event-stream") },
      },
      202: { description: "A notification was taken" },
      ...Object.fromEntries([400, 404, 406, 415].map((status) => [status, json("The protocol's own error", JSON_RPC)])),
    },
  },
  "GET /mcp": noMcpSession("mcpStream"),
  "DELETE /mcp": noMcpSession("mcpEndSession"),
  "POST /auth/sign-in": {
    id: "signIn",
    summary: "Trade a token for a cookie",
    callers: "anyone",
    body: inputSchemaOf(signInBody),
    responses: { 200: json("The cookie is set", REPLIES["POST /auth/sign-in"]) },
  },
  "GET /auth/link": {
    id: "followSignInLink",
    summary: "Trade a one-time code for a cookie",
    callers: "anyone",
    query: z.object({ code: z.string() }),
    responses: { 303: { description: "To the dashboard, or to its sign-in page if the code is no good" } },
  },
  "POST /auth/sign-out": {
    id: "signOut",
    summary: "End the cookie's session",
    callers: "anyone",
    responses: { 200: json("Signed out", objectOf({})) },
  },
  "GET /worker.sh": {
    id: "workerScript",
    summary: "The worker script",
    callers: "anyone",
    responses: { 200: text("A POSIX shell script") },
  },
  "GET /worker/job": {
    id: "workerJob",
    summary: "The commands of the caller's workload",
    callers: "worker",
    responses: { 200: text("For the worker script") },
  },
  [`POST ${TRIAL_PATH}${REGISTER_PATH}`]: {
    id: "registerTrial",
    summary: "The rental of doctor --rent shows that it reached the manager",
    callers: "worker",
    body: inputSchemaOf(bootInput),
    responses: {
      200: json(
        "Nothing more is wanted of it",
        objectOf({ result: objectOf({ data: objectOf({ state: { const: "killed" } }) }) }),
      ),
    },
  },
};

function parametersOf(query: z.ZodType) {
  const { properties = {}, required = [] } = inputSchemaOf(query);
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: "query",
    required: required.includes(name),
    schema,
  }));
}

/** By URL path. */
export function describeRoutes() {
  const paths: Record<string, Record<string, object>> = {};
  for (const [route, { id, summary, callers, query, body, responses }] of Object.entries(ROUTES)) {
    const [method = "", path = ""] = route.split(" ");
    const operation = {
      ...{ operationId: id, tags: ["routes"], summary, ...describeCallers(callers) },
      ...(query && { parameters: parametersOf(query) }),
      ...(body && { requestBody: { required: true, content: asContent(body) } }),
      responses: { ...responses, default: json("A refusal or a failure", refTo("RouteError")) },
    };
    paths[path] = { ...paths[path], [method.toLowerCase()]: operation };
  }
  return paths;
}
