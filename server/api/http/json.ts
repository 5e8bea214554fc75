import type { IncomingMessage, ServerResponse } from "node:http";
import getRawBody from "raw-body";
import { z } from "zod";
import { Refusal } from "../../lib/errors";

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response
    .writeHead(status, { "content-type": "application/json", "cache-control": "no-store" })
    .end(JSON.stringify(body));
}

export async function readText(request: IncomingMessage, maxBytes: number): Promise<string> {
  return getRawBody(request, { limit: maxBytes, encoding: "utf8" }).catch((error: { type?: string }) => {
    if (error.type === "entity.too.large") throw new Refusal("PAYLOAD_TOO_LARGE", `The body is over ${maxBytes} bytes`);
    throw new Refusal("BAD_REQUEST", "The body could not be read");
  });
}

export function describeIssues(error: z.ZodError): string {
  const detail = (issue: z.core.$ZodIssue) =>
    (issue.code === "invalid_key" && issue.issues[0]?.message) || issue.message;
  return error.issues
    .slice(0, 5)
    .map((issue) => (issue.path.length > 0 ? `${z.core.toDotPath(issue.path)}: ${detail(issue)}` : detail(issue)))
    .join("; ");
}

/** Whatever the content type says. */
export async function readJson<Body>(
  request: IncomingMessage,
  schema: z.ZodType<Body>,
  maxBytes = 16_384,
): Promise<Body> {
  const text = await readText(request, maxBytes);
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    throw new Refusal("BAD_REQUEST", error instanceof z.ZodError ? describeIssues(error) : "The body is not JSON");
  }
}
