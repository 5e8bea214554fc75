export const hostAndPort = (host: string, port: number) => `${host.includes(":") ? `[${host}]` : host}:${port}`;

/** For a router, service or job. Traefik reads dots and `@` in a name as structure. */
export function serviceName(workload: string, port: string): string {
  const words = workload
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return [...(words ?? ["workload"]), Number.parseInt(port, 10)].join("-");
}
