import { createServer } from "node:http";
import { Refusal } from "../../lib/errors";
import { isVastError } from "../../vast/errors";
import { sendJson } from "../http/bodies";
import type { Serve } from "../http/handlers";
import { closeServer, listen } from "../http/listen";
import { listenerFor, type Route } from "../http/requests";
import { legacyRoutes } from "./routes";

/** A server of its own for images that were built for the Go manager, so that it can stay on a private network. */
export const legacyListener: Serve = async (services, access) => {
  const address = services.config.legacyListen;
  if (!address) return {};
  const routes = new Map(Object.entries(legacyRoutes(services, access)));

  const dispatch: Route = async (request, response, url) => {
    // With no credentials to lack, any web page that an operator opens could otherwise post here.
    if (request.headers.origin !== undefined) throw new Refusal("FORBIDDEN", "These routes are not for browsers");
    const route = routes.get(`${request.method} ${url.pathname}`);
    if (!route) throw new Refusal("NOT_FOUND", `There is no route ${request.method} ${url.pathname}`);
    await route(request, response, url).catch((error) => {
      if (isVastError(error)) return sendJson(response, 502, { error: "Vast cannot be asked now. Try again." });
      const outOfOrder = error instanceof Refusal && error.code === "PRECONDITION_FAILED";
      throw outOfOrder ? new Refusal("BAD_REQUEST", error.message) : error;
    });
  };

  const server = createServer(listenerFor(dispatch, services.log));
  const url = await listen(server, address, "LEGACY_LISTEN");
  services.log.info({ url }, "The legacy worker routes are open. They have no credentials: keep them private.");
  return { stop: () => closeServer(server) };
};
