import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { TRPCError } from "@trpc/server";
import { getHTTPStatusCodeFromError } from "@trpc/server/http";
import type { Logger } from "pino";
import { INTERNAL_FAILURE, Refusal } from "../../lib/errors";
import { sendJson } from "./bodies";

const SAFETY_HEADERS = new Map([
  ["x-content-type-options", "nosniff"],
  ["referrer-policy", "same-origin"],
  ["content-security-policy", "frame-ancestors 'none'; base-uri 'self'; object-src 'none'; form-action 'self'"],
]);

/** A thrown Refusal becomes a JSON error with its status. */
export type Route = (request: IncomingMessage, response: ServerResponse, url: URL) => Promise<void>;

/** Runs `route`, and answers whatever it throws as `{error}`. */
export function listenerFor(route: Route, log: Logger): RequestListener {
  return async (request, response) => {
    try {
      response.setHeaders(SAFETY_HEADERS);
      const url = URL.parse(`http://manager${request.url}`);
      if (!url) throw new Refusal("BAD_REQUEST", "The request's path is not valid");
      await route(request, response, url);
    } catch (err) {
      // A download that its reader cancelled.
      if ((err as NodeJS.ErrnoException).code === "ERR_STREAM_PREMATURE_CLOSE" && response.destroyed) return;
      const refusal = err instanceof Refusal ? err : undefined;
      if (!refusal) log.error({ err, path: request.url?.split("?")[0] }, "A request failed");
      if (response.headersSent) return void response.destroy();
      const status = refusal ? getHTTPStatusCodeFromError(new TRPCError({ code: refusal.code })) : 500;
      sendJson(response, status, { error: refusal?.message ?? INTERNAL_FAILURE });
    }
  };
}
