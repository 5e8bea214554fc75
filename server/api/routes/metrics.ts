import { collectMetrics } from "../../features/metrics/collect";
import { READERS } from "../../store/shapes/roles";
import type { Serve } from "../http/handlers";

export const metrics: Serve = (services, access) => {
  const { scrape, stop } = collectMetrics(services);
  return {
    routes: {
      async "GET /metrics"(request, response) {
        const { scope } = await access.requireScoped(request, READERS);
        const registry = await scrape(scope);
        const text = await registry.metrics();
        response.writeHead(200, { "content-type": registry.contentType, "cache-control": "no-store" }).end(text);
      },
    },
    stop,
  };
};
