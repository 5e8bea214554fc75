import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";

/** For when a port must be named before its server starts, so that port 0 will not do. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
