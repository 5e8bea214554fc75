import type { IncomingMessage, ServerResponse } from "node:http";
import { nodeHTTPRequestHandler } from "@trpc/server/adapters/node-http";
import type { Services } from "../core/fleet/services";
import { Refusal } from "../lib/errors";
import type { DatabaseWatch } from "../store/outages";
import type { Access } from "./auth/access";
import type { Caller } from "./auth/callers";
import { sendJson } from "./http/bodies";
import type { Pages } from "./http/pages";
import type { Route } from "./http/requests";
import { appRouter } from "./routers";
import { API_PREFIX, maxBodyMib } from "./routers/trpc";
import { answerWorkerCall, isWorkerCall } from "./worker-call";

const MAX_BATCH = 100;

export const DATABASE_DOWN = "The manager's database does not answer";
/** In tRPC's own shape, so that its clients show the message. */
const UNAVAILABLE = {
  error: {
    message: `${DATABASE_DOWN}, so nothing was done`,
    code: -32603,
    data: { code: "SERVICE_UNAVAILABLE", httpStatus: 503 },
  },
};

/** tRPC goes ahead of Next, which is four times slower at it and would load its own copy of every module. */
export function dispatch(
  services: Services,
  access: Access,
  routes: Map<string, Route>,
  pages: Pages | undefined,
  database: DatabaseWatch,
): Route {
  return async (request, response, url) => {
    if (url.pathname.startsWith(API_PREFIX)) {
      return database.isDown
        ? sendJson(response, 503, UNAVAILABLE)
        : handleApi(services, access, request, response, url);
    }
    const route = routes.get(`${request.method} ${url.pathname}`);
    if (route) return route(request, response, url);
    if (pages && (request.method === "GET" || request.method === "HEAD")) return pages.handle(request, response);
    throw new Refusal("NOT_FOUND", `There is no route ${request.method} ${url.pathname}`);
  };
}

export function handleApi(
  services: Services,
  access: Pick<Access, "identify" | "countCall">,
  request: IncomingMessage,
  response: ServerResponse,
  url: URL,
) {
  const path = url.pathname.slice(API_PREFIX.length);
  let caller: Promise<Caller> | undefined;
  const context = { services, countCall: access.countCall, identify: () => (caller ??= access.identify(request)) };
  if (isWorkerCall(request, path, url)) return answerWorkerCall(context, request, response, path);
  // `curl -d` labels JSON as a form. No other site can send this header, so the label is not needed to tell them apart.
  if (request.headers.authorization && request.method === "POST") request.headers["content-type"] = "application/json";
  return nodeHTTPRequestHandler({
    router: appRouter,
    req: request,
    res: response,
    path,
    maxBodySize: maxBodyMib(path) * 2 ** 20,
    maxBatchSize: MAX_BATCH,
    createContext: () => context,
    responseMeta: () => ({ headers: { "cache-control": "no-store" } }),
  });
}
