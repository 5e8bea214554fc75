import { createHash } from "node:crypto";
import ssh2 from "ssh2";
import { SECOND } from "../../../lib/clock";
import type { SshAddress } from "../../../vast/types";

const CONNECT_TIMEOUT_MS = 10 * SECOND;
/** Often enough for a NAT to remember the connection. Three unanswered ones end it. */
const KEEP_ALIVE_MS = 10 * SECOND;

export class HostKeyChanged extends Error {
  constructor(pinned: string, shown: string) {
    super(`The SSH host key has changed from ${pinned} to ${shown}`);
  }
}

export const isKeyRefused = (error: unknown) => (error as { level?: string }).level === "client-authentication";

export interface SshTarget extends SshAddress {
  username: string;
  privateKey: string;
  /** The only host key to log in to, as `ssh-keygen -l` prints it. */
  pinned: string | null;
}

export interface SshConnection {
  client: ssh2.Client;
  hostKey: string;
  /** Rejects with the reason once the connection has ended. */
  lost: Promise<never>;
  end(reason: unknown): void;
}

const fingerprintOf = (key: Buffer) => `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;

/** The connection lasts until it fails, is ended, or `signal` aborts. */
export async function connectSsh({ pinned, ...target }: SshTarget, signal: AbortSignal): Promise<SshConnection> {
  signal.throwIfAborted();
  const client = new ssh2.Client();
  const broken = new AbortController();
  const lost = new Promise<never>((_, reject) =>
    broken.signal.addEventListener("abort", () => reject(broken.signal.reason)),
  );
  const end = (reason: unknown) => broken.abort(reason);
  lost.catch(() => client.destroy());
  client.on("error", end).on("close", () => end(new Error("The SSH connection was closed")));
  signal.addEventListener("abort", () => end(signal.reason), { signal: broken.signal });

  let hostKey = "";
  client.connect({
    ...target,
    readyTimeout: CONNECT_TIMEOUT_MS,
    keepaliveInterval: KEEP_ALIVE_MS,
    hostVerifier(key: Buffer) {
      hostKey = fingerprintOf(key);
      if (pinned !== null && hostKey !== pinned) end(new HostKeyChanged(pinned, hostKey));
      return !broken.signal.aborted;
    },
  });
  await Promise.race([new Promise<void>((resolve) => client.once("ready", resolve)), lost]);
  client.setNoDelay(true);
  return { client, hostKey, lost, end };
}

/** Ends the connection, and so throws, unless `work` is done in time. */
export function inTime<Result>({ lost, end }: SshConnection, ms: number, late: string, work: Promise<Result>) {
  const timer = setTimeout(() => end(new Error(late)), ms);
  return Promise.race([work, lost]).finally(() => clearTimeout(timer));
}
