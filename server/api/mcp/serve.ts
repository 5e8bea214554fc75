import type { IncomingMessage } from "node:http";
import { Refusal } from "../../lib/errors";
import { readPackage } from "../../lib/package-root";
import { rateLimit } from "../../lib/rate-limit";
import { READERS } from "../../store/shapes/roles";
import { readText, sendJson } from "../http/bodies";
import type { Serve } from "../http/handlers";
import type { Route } from "../http/requests";
import { INSTRUCTIONS, offerTools } from "./tools";

const MAX_BODY_BYTES = 2 * 2 ** 20;

/** The SDK is not given the caller's credentials. */
function toWebRequest({ headers }: IncomingMessage, url: URL, body: string): Request {
  const kept = Object.entries(headers).filter(([name]) => /^(accept|content-type|mcp-.*)$/.test(name));
  return new Request(url, {
    method: "POST",
    body,
    headers: kept.map(([name, value]): [string, string] => [name, String(value)]),
  });
}

const noSessions: Route = async (_, response) => {
  response.setHeader("allow", "POST");
  sendJson(response, 405, {
    error: "This is an MCP server that keeps no sessions or streams. Send each message as a POST.",
  });
};

/** The Model Context Protocol over Streamable HTTP. Each request stands alone, so any replica can answer it. */
export const mcp: Serve = (services, access) => {
  const { name, version } = readPackage();
  const orders = rateLimit("orders over MCP with this token", 20, 60);

  return {
    routes: {
      async "POST /mcp"(request, response, url) {
        const person = await access.requireScoped(request, READERS).catch((error) => {
          if (error instanceof Refusal && error.code === "UNAUTHORIZED")
            response.setHeader("www-authenticate", "Bearer");
          throw error;
        });
        const body = await readText(request, MAX_BODY_BYTES);
        // Here, so that a manager with no such callers never loads it.
        const { createMcpHandler, McpServer } = await import("@modelcontextprotocol/server");

        function createServer() {
          const server = new McpServer(
            { name, version },
            {
              instructions: INSTRUCTIONS,
              capabilities: { tools: { listChanged: false } },
            },
          );
          // One request can hold many calls.
          offerTools(server, services, person, (kind) =>
            kind === "order" ? orders.spend(String(person.tokenId)) : access.countCall(person, "mcp"),
          );
          return server;
        }
        // A subscription's stream would outlast the check of its token.
        const handler = createMcpHandler(createServer, { maxSubscriptions: 0 });
        try {
          const reply = await handler.fetch(toWebRequest(request, url, body));
          const text = await reply.text();
          response
            .writeHead(reply.status, { ...Object.fromEntries(reply.headers), "cache-control": "no-store" })
            .end(text);
        } finally {
          await handler.close();
        }
      },
      "GET /mcp": noSessions,
      "DELETE /mcp": noSessions,
    },
  };
};
