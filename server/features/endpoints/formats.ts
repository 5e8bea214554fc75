import type { EndpointList } from "./list";
import { hostAndPort, serviceName } from "./names";

export const asJson = ({ endpoints }: EndpointList) => ({
  endpoints: endpoints.map(({ instanceId, host, port }) => ({ instanceId, host, port })),
});

/** Traefik retries only a request that no server has begun to take, so a worker that died unannounced costs none. */
const RETRY = { retry: { attempts: 3 } };
const TRANSPORT = { forwardingTimeouts: { dialTimeout: "3s" } };

/** Traefik's dynamic configuration. The service stays when it has no servers: Traefik skips an empty configuration. */
export function forTraefik(list: EndpointList, { host, router }: { host?: string; router: "on" | "off" }) {
  const name = serviceName(list.workload, list.port);
  const servers = list.endpoints.map((endpoint) => ({ url: `http://${hostAndPort(endpoint.host, endpoint.port)}` }));
  // The catch-all yields to every other router of that Traefik.
  const match = host ? { rule: `Host(\`${host}\`)` } : { rule: "PathPrefix(`/`)", priority: 1 };
  return {
    http: {
      ...(router === "on" && { routers: { [name]: { ...match, service: name, middlewares: [name] } } }),
      services: { [name]: { loadBalancer: { servers, serversTransport: name } } },
      middlewares: { [name]: RETRY },
      serversTransports: { [name]: TRANSPORT },
    },
  };
}

/** Prometheus's target groups. `instance` would otherwise be the address, which starts new series at every start. */
export function forPrometheus({ workload, endpoints }: EndpointList) {
  return endpoints.map(({ instanceId, host, port, revision, machineId, gpuName }) => ({
    targets: [hostAndPort(host, port)],
    labels: {
      workload,
      instance: String(instanceId),
      __meta_vast_revision: String(revision ?? ""),
      __meta_vast_machine_id: String(machineId ?? ""),
      __meta_vast_gpu_name: gpuName ?? "",
    },
  }));
}
