import type { Services } from "../cli/wiring/services";
import type { Route } from "../features/feature";
import { Refusal } from "../lib/errors";
import type { Pages } from "./http/pages";
import { API_PREFIX, handleApi } from "./trpc-handler";

/** tRPC goes ahead of Next, which is four times slower at it and would load its own copy of every module. */
export function dispatch(services: Services, routes: Map<string, Route>, pages: Pages | undefined): Route {
  return async (request, response, url) => {
    if (url.pathname.startsWith(API_PREFIX)) return handleApi(services, request, response, url);
    const route = routes.get(`${request.method} ${url.pathname}`);
    if (route) return route(request, response, url);
    if (pages && (request.method === "GET" || request.method === "HEAD")) return pages.handle(request, response);
    throw new Refusal("NOT_FOUND", `There is no route ${request.method} ${url.pathname}`);
  };
}
