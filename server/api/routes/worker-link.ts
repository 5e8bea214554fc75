import { createServer } from "node:http";
import { keepLinks } from "../../features/workers/ssh/links";
import { isSecretOf } from "../../lib/secrets";
import { LINK_PATH } from "../../store/shapes/link";
import { sendJson } from "../http/bodies";
import type { Serve } from "../http/handlers";

const SCRIPT = `GET ${LINK_PATH}/worker.sh`;
const KEPT_HEADERS = ["authorization", "content-type", "content-length", "transfer-encoding"];

/** Serves the workers that the manager dials. Their hosts are strangers, so a link leads to nothing but `reports`. */
export const workerLink =
  (reports: string[]): Serve =>
  ({ config }, _, manager) => {
    const routes = new Set([
      `GET ${LINK_PATH}/worker/job`,
      ...reports.map((name) => `POST ${LINK_PATH}/api/trpc/instances.${name}`),
    ]);
    const door = createServer((request, response) => {
      const { method, url = "", headers } = request;
      // A link counts its connections, and gives each a time.
      response.setHeader("connection", "close");
      // A channel closes only once it has been read to its end.
      response.on("finish", () => request.socket.resume());
      if (`${method} ${url}` !== SCRIPT) {
        if (!routes.has(`${method} ${url}`)) return sendJson(response, 404, { error: "A link serves only its worker" });
        if (!isSecretOf("worker", headers.authorization?.replace(/^bearer\s+/i, "") ?? "")) {
          return sendJson(response, 401, { error: "A link takes only its worker's VAST_MANAGER_TOKEN" });
        }
      }
      request.url = url.slice(LINK_PATH.length);
      request.headers = Object.fromEntries(Object.entries(headers).filter(([name]) => KEPT_HEADERS.includes(name)));
      manager(request, response);
    });
    // Failed attempts are counted by address.
    return keepLinks(config, (connection, id) =>
      door.emit("connection", Object.assign(connection, { remoteAddress: `link ${id}` })),
    );
  };
