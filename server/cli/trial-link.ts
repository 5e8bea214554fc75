import { createServer } from "node:http";
import type { Duplex } from "node:stream";
import { linkUrlFor } from "../core/fleet/link";
import { connectSsh } from "../features/workers/ssh/connect";
import { newIdentity } from "../features/workers/ssh/identity";
import { type Link, NoLink, openTunnel, sshAddresses } from "../features/workers/ssh/tunnel";
import { type Config, isSimulated } from "../lib/config";
import { LINK_PATH, linkPortOf } from "../store/shapes/link";
import type { VastClient } from "../vast/client";
import type { SshAddress } from "../vast/types";
import type { Witness } from "./trial/witness";
import { standInFor } from "./trial-witness";

/** Dials a trial's rental as the manager would, with a key of its own. */
export function dialWitness(config: Config, vast: VastClient, tokenHash: string): Witness & { close(): Promise<void> } {
  const url = linkUrlFor(tokenHash, 0);
  const standIn = standInFor(LINK_PATH, tokenHash);
  const server = createServer(standIn.listener);
  const accept = (connection: Duplex) => server.emit("connection", connection);
  const { privateKey, attach } = newIdentity();
  const closing = new AbortController();
  let link: Link | undefined;
  let pinned: string | null = null;
  let problem = "";
  const connect = (address: SshAddress) =>
    connectSsh({ ...address, username: config.sshUser, privateKey, pinned }, closing.signal);

  async function dial(vastId: number) {
    const keyProblem = await attach(vast, vastId);
    const addresses = sshAddresses((await vast.show(vastId)).instance?.network ?? null, isSimulated(config));
    try {
      link = await openTunnel(addresses, connect, { vastId, port: Number(linkPortOf(url)), accept });
      pinned = link.hostKey;
      link.lost.catch(() => (link = undefined));
    } catch (error) {
      if (!(error instanceof NoLink)) throw error;
      problem = `It cannot be dialled: ${error.message}${keyProblem && `. Vast would not attach a key: ${keyProblem}`}`;
    }
  }

  return {
    url,
    silence: () => (link ? `No call came over the link through ${link.address.host}` : problem),
    async boots(vastId) {
      if (!link) await dial(vastId);
      return standIn.boots();
    },
    close: async () => closing.abort(),
  };
}
