import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { promisify } from "node:util";
import readBody from "raw-body";
import ssh2 from "ssh2";
import { SECOND } from "../../../lib/clock";

const CONNECT_TIMEOUT_MS = 10 * SECOND;
const READ_TIMEOUT_MS = 5 * SECOND;
const MAX_STATUS_BYTES = 2 ** 20;

export interface SshTarget {
  host: string;
  port: number;
  username: string;
  privateKey: Buffer;
  /** Rejects to refuse the host, before anything is sent to it. */
  checkHostKey(key: Buffer): Promise<void>;
}

export interface SshLink {
  /** Reads `/status` from a port inside the container, through a forwarded channel. No command is run there. */
  readStatus(port: number): Promise<unknown>;
}

/** The connection lasts until `signal` aborts. */
export async function connectSsh({ checkHostKey, ...target }: SshTarget, signal: AbortSignal): Promise<SshLink> {
  const client = new ssh2.Client();
  const broken = new AbortController();
  const lost = new Promise<never>((_, reject) =>
    broken.signal.addEventListener("abort", () => reject(broken.signal.reason)),
  );
  const fail = (error: unknown) => broken.abort(error);
  lost.catch(() => client.destroy());
  client.on("error", fail).on("close", () => fail(new Error("The SSH connection was closed")));
  signal.throwIfAborted();
  signal.addEventListener("abort", () => fail(signal.reason), { signal: broken.signal });

  client.connect({
    ...target,
    readyTimeout: CONNECT_TIMEOUT_MS,
    hostVerifier: (key: Buffer, verify: (accepted: boolean) => void) =>
      void checkHostKey(key).then(() => broken.signal.aborted || verify(true), fail),
  });
  await Promise.race([new Promise<void>((resolve) => client.once("ready", resolve)), lost]);

  async function request(port: number): Promise<unknown> {
    const channel = await promisify(client.forwardOut.bind(client))("127.0.0.1", 0, "127.0.0.1", port).catch(
      (error) => {
        throw new Error(`The CuZK daemon does not answer on port ${port}. ${error.message}`);
      },
    );
    try {
      const asking = get({ port, path: "/status", createConnection: () => channel as unknown as Socket });
      const [response] = (await once(asking.on("error", fail), "response")) as [IncomingMessage];
      if (response.statusCode !== 200) throw new Error(`The CuZK daemon answered ${response.statusCode}`);
      return JSON.parse(await readBody(response, { limit: MAX_STATUS_BYTES, encoding: "utf8" }));
    } finally {
      channel.destroy();
    }
  }

  return {
    readStatus(port) {
      const timer = setTimeout(fail, READ_TIMEOUT_MS, new Error("The CuZK daemon's status did not arrive in time"));
      return Promise.race([request(port), lost]).finally(() => clearTimeout(timer));
    },
  };
}
