import { once } from "node:events";
import { createServer, type Server } from "node:http";
import getRawBody from "raw-body";
import type { Api } from "./api/router";
import type { Reply } from "./model/replies";

const MAX_BODY = "1mb";

function serialize({ status, body = "", headers }: Reply) {
  const isText = typeof body === "string";
  return {
    status,
    text: isText ? body : JSON.stringify(body),
    headers: { "content-type": isText ? "text/plain; charset=utf-8" : "application/json", ...headers },
  };
}

export async function listen(api: Api, port: number): Promise<Server> {
  const server = createServer(async (request, response) => {
    try {
      const outcome = await api.handle({
        method: request.method ?? "GET",
        url: new URL(request.url ?? "/", `http://127.0.0.1:${request.socket.localPort}`),
        authorization: request.headers.authorization,
        text: await getRawBody(request, { encoding: "utf8", limit: MAX_BODY }),
      });
      if (outcome === "hang") return;
      if (outcome === "drop") return void response.destroy();
      const { status, headers, text } = serialize(outcome);
      response.writeHead(status, headers).end(text);
    } catch (error) {
      response.writeHead(500, { connection: "close" }).end(String(error));
    }
  });
  // Closing an idle connection just as a busy client reuses it would be a fault that nobody asked for.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, "127.0.0.1"), "listening");
  return server;
}

/** The API as a `fetch` that opens no socket. It never follows a redirect. */
export function inMemoryFetch(api: Api, closed: AbortSignal): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, { ...init, signal: null });
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    const call = {
      method: request.method,
      url: new URL(request.url),
      authorization: request.headers.get("authorization"),
      text: await request.text(),
    };
    signal?.throwIfAborted();
    if (closed.aborted) throw networkError("connection refused");
    return new Promise((resolve, reject) => {
      const abort = () => settle(() => reject(signal?.aborted ? signal.reason : networkError("other side closed")));
      const settle = (finish: () => void) => {
        for (const source of [signal, closed]) source?.removeEventListener("abort", abort);
        finish();
      };
      for (const source of [signal, closed]) source?.addEventListener("abort", abort);
      api
        .handle(call)
        .then((outcome) => {
          if (outcome === "hang") return;
          if (outcome === "drop") return abort();
          const { text, ...head } = serialize(outcome);
          if (request.redirect === "error" && "location" in head.headers) throw networkError("unexpected redirect");
          settle(() => resolve(new Response(text || null, head)));
        })
        .catch((error) => settle(() => reject(error)));
    });
  };
}

function networkError(cause: string): TypeError {
  return new TypeError("fetch failed", { cause: new Error(cause) });
}
