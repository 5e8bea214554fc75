import { z } from "zod";
import { workloadName } from "../../core/workloads/schema";
import { asJson, forPrometheus, forTraefik } from "../../features/endpoints/formats";
import { listEndpoints } from "../../features/endpoints/list";
import { Refusal } from "../../lib/errors";
import { parseQuery } from "../../lib/inputs";
import { READERS } from "../../store/shapes/roles";
import { requireOwn } from "../auth/scope";
import { sendJson } from "../http/bodies";
import type { Serve } from "../http/handlers";

const word = z.string().trim().toLowerCase();
const PORT_FORMAT = "must be a container port, such as 8000 or 9000/udp";

export const endpointsQuery = z
  .strictObject({
    workload: z.string("is needed: the name of a workload").pipe(workloadName),
    port: word
      .transform((given) => given.replace(/\s*\/\s*/, "/").replace(/^0+/, ""))
      .pipe(z.string().regex(/^\d{1,5}(\/(tcp|udp))?$/, PORT_FORMAT))
      .optional(),
    format: word.pipe(z.enum(["json", "traefik", "prometheus"], "must be json, traefik or prometheus")).default("json"),
    host: word.regex(/^[a-z0-9_][a-z0-9_.-]{0,252}$/, "must be a host name, such as llm.example.com").optional(),
    router: word.pipe(z.enum(["on", "off"], "must be on or off")).default("on"),
  })
  .refine(({ format, host, router }) => format === "traefik" || (!host && router === "on"), {
    error: "host and router are for format=traefik",
  })
  // A poller that is refused keeps its last list, which would happen as soon as the workload opened a second port.
  .refine(({ format, port }) => format === "json" || port, "port is needed for a poller's format")
  .refine(({ host, router }) => !host || router === "on", "host is for the router, which router=off leaves out");

export const endpoints: Serve = (services, access) => ({
  routes: {
    async "GET /api/endpoints"(request, response, url) {
      const { scope } = await access.requireScoped(request, READERS);
      const { workload, port, format, ...routing } = parseQuery(endpointsQuery, url);
      await requireOwn(services.db, scope, { workload: "workload" }, { workload });
      const list = await listEndpoints(services, workload, port);
      if (format === "json") return sendJson(response, 200, asJson(list));
      if (list.port.endsWith("/udp")) {
        throw new Refusal("BAD_REQUEST", `format=${format} is for HTTP, and port ${list.port} is not TCP`);
      }
      sendJson(response, 200, format === "traefik" ? forTraefik(list, routing) : forPrometheus(list));
    },
  },
});
