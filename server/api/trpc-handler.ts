import type { IncomingMessage, ServerResponse } from "node:http";
import { nodeHTTPRequestHandler } from "@trpc/server/adapters/node-http";
import type { Services } from "../cli/wiring/services";
import type { Caller } from "./auth/callers";
import { appRouter } from "./routers";
import { MAX_BODY_MIB } from "./routers/trpc";

export const API_PREFIX = "/api/trpc/";
const MAX_BATCH = 100;

export function handleApi(services: Services, request: IncomingMessage, response: ServerResponse, url: URL) {
  // `curl -d` labels JSON as a form. No other site can send this header, so the label is not needed to tell them apart.
  if (request.headers.authorization && request.method === "POST") request.headers["content-type"] = "application/json";
  let caller: Promise<Caller> | undefined;
  return nodeHTTPRequestHandler({
    router: appRouter,
    req: request,
    res: response,
    path: url.pathname.slice(API_PREFIX.length),
    maxBodySize: MAX_BODY_MIB * 2 ** 20,
    maxBatchSize: MAX_BATCH,
    createContext: () => ({ services, identify: () => (caller ??= services.access.identify(request)) }),
    responseMeta: () => ({ headers: { "cache-control": "no-store" } }),
  });
}
