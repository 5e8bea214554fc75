import type { IncomingMessage, ServerResponse } from "node:http";
import getRawBody from "raw-body";
import { z } from "zod";
import { Refusal } from "../../lib/errors";
import { describeIssues } from "../../lib/inputs";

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

export function beginDownload(response: ServerResponse, type: string, fileName: string): void {
  response.writeHead(200, {
    "content-type": `${type}; charset=utf-8`,
    "content-disposition": `attachment; filename="${fileName}"`,
    "cache-control": "no-store",
  });
}
