import { serviceName } from "@/server/features/endpoints/names";

export const POLLERS = [
  { value: "traefik", label: "Traefik" },
  { value: "prometheus", label: "Prometheus" },
  { value: "json", label: "curl" },
] as const;
export type Poller = (typeof POLLERS)[number]["value"];

/** What to give a program so that it follows a workload's endpoints. `TOKEN` stands for a viewer's token. */
export function snippetFor(format: Poller, origin: string, workload: string, port: string) {
  const url = `${origin}/api/endpoints?workload=${encodeURIComponent(workload)}&port=${port.replace("/tcp", "")}`;
  if (format === "json") return { label: "Command", text: `curl -H "Authorization: Bearer TOKEN" \\\n  "${url}"` };
  if (format === "traefik") {
    const text = `entryPoints:
  web:
    address: "127.0.0.1:8080"
providers:
  http:
    endpoint: "${url}&format=traefik"
    headers:
      Authorization: "Bearer TOKEN"`;
    return { label: "traefik.yml", text };
  }
  // Prometheus 2.34 leaves `type` empty here unless it is given.
  const text = `scrape_configs:
  - job_name: ${serviceName(workload, port)}
    http_sd_configs:
      - url: "${url}&format=prometheus"
        refresh_interval: 10s
        authorization:
          type: Bearer
          credentials: TOKEN`;
  return { label: "prometheus.yml", text };
}
