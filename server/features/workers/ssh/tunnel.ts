import type { Duplex } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { SECOND } from "../../../lib/clock";
import { isLoopback } from "../../../lib/config";
import { messageOf } from "../../../lib/errors";
import { quoted } from "../../../lib/shell";
import { publicHost } from "../../../vast/public-host";
import type { Network, SshAddress } from "../../../vast/types";
import { HostKeyChanged, inTime, isKeyRefused, type SshConnection } from "./connect";

const SET_UP_MS = 15 * SECOND;
const PORT_TRIES = 20;
const PORT_RETRY_MS = 250;
/** The worker script makes about four calls at once, and gives each 30 s. */
const MOST_CALLS = 32;
const LONGEST_CALL_SECONDS = 90;
/** Twice ssh2's window. */
const MOST_UNREAD_BYTES = 4 * 2 ** 20;

export interface Tunnel {
  vastId: number;
  /** In the container, on loopback. */
  port: number;
  /** Takes each connection that is made to that port. */
  accept(connection: Duplex): void;
}

export interface Link extends SshConnection {
  address: SshAddress;
  /** Resolves at the first call from the container. */
  called: Promise<unknown>;
}

/** Why no address led to a link. */
export class NoLink extends Error {
  readonly hostKeyChanged: boolean;
  readonly keyRefused: boolean;

  constructor(failures: { address: SshAddress; error: unknown }[]) {
    const each = failures.map(({ address: { host, port }, error }) => {
      const cause = isKeyRefused(error) ? "it refuses the manager's key" : messageOf(error);
      return `${host}:${port}: ${cause}`;
    });
    super(each.join("; ") || "Vast lists no SSH address for it that may be dialled");
    this.hostKeyChanged = failures.some(({ error }) => error instanceof HostKeyChanged);
    this.keyRefused = failures.some(({ error }) => isKeyRefused(error));
  }
}

/**
 * The machine itself, then Vast's proxy. A host states its own address, and must not point us into our own network.
 * A simulated Vast's addresses are made up, unless they are on loopback.
 */
export function sshAddresses(network: Network | null, isSimulated: boolean): SshAddress[] {
  const port = network?.ports["22/tcp"];
  const host = publicHost(network?.ip ?? null, isSimulated);
  const addresses = [host && port ? { host, port } : null, network?.sshProxy].flatMap((address) => address ?? []);
  return isSimulated ? addresses.filter((address) => isLoopback(address.host)) : addresses;
}

/**
 * After a sleep or a change of network, sshd keeps our dead session, and with it the port, for up to hours. So each
 * session leaves a marked process, and the next ends the sshd above it. None of this needs room on the disk.
 */
function takeOverCommand({ vastId, port }: Tunnel): string {
  const mark = `VAST_MANAGER_LINK=${vastId}-${port}`;
  return `exec sh -c ${quoted(`for file in $(grep -ls ${mark} /proc/[0-9]*/environ); do
  parent=$(sed -n 's/^PPid:[[:space:]]*//p' "\${file%/*}/status")
  [ "$parent" != 1 ] && grep -qs '^sshd' "/proc/$parent/comm" && kill "$parent"
done
exec env ${mark} cat`)}`;
}

/** A host can ignore SSH's flow control, and an order to close. Only ending the connection frees what it has sent. */
function takeCalls({ client, lost, end }: SshConnection, { accept: take }: Tunnel): void {
  const calls = new Map<Duplex, { checks: number }>();
  client.on("tcp connection", (_, accept, reject) => {
    if (calls.size >= MOST_CALLS) return reject();
    const call = accept();
    call.stderr.resume();
    calls.set(call.on("close", () => calls.delete(call)).on("error", end), { checks: 0 });
    take(call);
  });
  const watch = setInterval(() => {
    for (const [call, age] of calls) {
      if (++age.checks > LONGEST_CALL_SECONDS) end(new Error("A call over the link did not end"));
      if (call.readableLength > MOST_UNREAD_BYTES) end(new Error("The host floods the link"));
    }
  }, SECOND);
  lost.catch(() => clearInterval(watch));
}

async function forward(connection: SshConnection, tunnel: Tunnel): Promise<void> {
  const { client } = connection;
  takeCalls(connection, tunnel);
  // A server that runs no commands may still forward.
  client.exec(takeOverCommand(tunnel), (refused, session) => refused || session.resume().stderr.resume());

  for (let tries = 1; ; tries++) {
    try {
      await promisify(client.forwardIn.bind(client))("127.0.0.1", tunnel.port);
      return;
    } catch {
      if (tries === PORT_TRIES) throw new Error(`its SSH server will not forward port ${tunnel.port}`);
      await Promise.race([delay(PORT_RETRY_MS), connection.lost]);
    }
  }
}

/** Tries each address in turn, and throws NoLink if none gives the tunnel. */
export async function openTunnel(
  addresses: SshAddress[],
  connect: (address: SshAddress) => Promise<SshConnection>,
  tunnel: Tunnel,
): Promise<Link> {
  const failures = [];
  for (const address of addresses) {
    let connection: SshConnection | undefined;
    try {
      connection = await connect(address);
      const { client } = connection;
      const called = new Promise((resolve) => client.once("tcp connection", resolve));
      await inTime(connection, SET_UP_MS, "it forwarded no port in time", forward(connection, tunnel));
      return { ...connection, address, called };
    } catch (error) {
      connection?.end(error);
      failures.push({ address, error });
    }
  }
  throw new NoLink(failures);
}
