import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { SECOND } from "../../lib/clock";
import { messageOf, SetupError } from "../../lib/errors";

const TIME_TO_FINISH_MS = 3 * SECOND;

/** Returns the URL at which this machine reaches the server. `variables` are named if the address cannot be had. */
export async function listen(
  server: Server,
  { host, port }: { host: string; port: number },
  variables: string,
): Promise<string> {
  // Longer than a proxy's or a client's own idle time, so that they never reuse a connection as we close it.
  server.keepAliveTimeout = 75 * SECOND;
  server.requestTimeout = 60 * SECOND;
  await once(server.listen({ host, port, backlog: 4_096 }), "listening").catch((error) => {
    throw new SetupError(`Cannot listen on ${host}:${port} (${messageOf(error)}). Change ${variables}.`);
  });
  return localUrl({ host, port: (server.address() as AddressInfo).port });
}

export function localUrl({ host, port }: { host: string; port: number }): string {
  const reachable = ["0.0.0.0", "::"].includes(host) ? "127.0.0.1" : host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}

/** Lets requests under way finish, briefly. */
export async function closeServer(server: Server): Promise<void> {
  const idleSweep = setInterval(() => server.closeIdleConnections(), 25);
  await once(server.close(), "close", { signal: AbortSignal.timeout(TIME_TO_FINISH_MS) }).catch(() =>
    server.closeAllConnections(),
  );
  clearInterval(idleSweep);
}
