import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { promisify } from "node:util";
import readBody from "raw-body";
import { SECOND } from "../../../lib/clock";
import { inTime, type SshConnection } from "../ssh/connect";

const READ_TIMEOUT_MS = 5 * SECOND;
const MAX_STATUS_BYTES = 2 ** 20;

async function request({ client, end }: SshConnection, port: number): Promise<unknown> {
  const channel = await promisify(client.forwardOut.bind(client))("127.0.0.1", 0, "127.0.0.1", port).catch((error) => {
    throw new Error(`The CuZK daemon does not answer on port ${port}. ${error.message}`);
  });
  try {
    const asking = get({ port, path: "/status", createConnection: () => channel as unknown as Socket });
    const [response] = (await once(asking.on("error", end), "response")) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`The CuZK daemon answered ${response.statusCode}`);
    return JSON.parse(await readBody(response, { limit: MAX_STATUS_BYTES, encoding: "utf8" }));
  } finally {
    channel.destroy();
  }
}

/** Reads `/status` from a port inside the container, through a forwarded channel. No command is run there. */
export const readStatus = (connection: SshConnection, port: number) =>
  inTime(connection, READ_TIMEOUT_MS, "The CuZK daemon's status did not arrive in time", request(connection, port));
