import type { Duplex } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { and, isNotNull } from "drizzle-orm";
import { noteLinkDown, noteLinkUp } from "../../../core/fleet/link";
import type { Uses } from "../../../core/fleet/services";
import type { FeatureParts } from "../../../core/monitor/jobs";
import { SECOND } from "../../../lib/clock";
import { type Config, isSimulated } from "../../../lib/config";
import { messageOf } from "../../../lib/errors";
import { storable } from "../../../lib/text";
import { hasLink, isLive, scanInstances } from "../../../store/instances";
import { type Instance, instances } from "../../../store/schema";
import { linkPortOf } from "../../../store/shapes/link";
import type { SshAddress } from "../../../vast/types";
import { connectPinned } from "./host-keys";
import { type Identity, ownIdentity, readIdentity } from "./identity";
import { NoLink, openTunnel, sshAddresses } from "./tunnel";

const LOOK_EVERY_MS = 2 * SECOND;
const LONGEST_BACKOFF_MS = 30 * SECOND;
const PROVEN_MS = 10 * SECOND;
/** A host that is late with Vast may well answer us. */
const MAY_ANSWER = ["running", "unknown", "offline"];

const COLUMNS = ["id", "vastId", "state", "vastStatus", "network", "managerUrl", "runnerId", "linkTrouble"] as const;
type Row = Pick<Instance, (typeof COLUMNS)[number]>;
type Leader = Uses<"config" | "log" | "signal" | "vast">;
/** Without a token of ours, it is another manager's worker that was adopted. */
const wantsLink = and(isLive, hasLink, isNotNull(instances.vastId), isNotNull(instances.tokenHash));

interface Slot {
  /** As last read. */
  row: Row;
  ending: AbortController;
}

export const backoffMs = (failures: number, luck = Math.random()) =>
  Math.min(LONGEST_BACKOFF_MS, SECOND * 2 ** failures) * (0.5 + luck / 2);

/** Holds one instance's link until `leader.signal` aborts. */
async function keep(leader: Leader, slot: Slot, identity: Identity, accept: (connection: Duplex) => void) {
  const { db, config, signal, vast } = leader;
  const { id, managerUrl } = slot.row;
  const [vastId, port] = [Number(slot.row.vastId), Number(linkPortOf(managerUrl))];
  const connect = (address: SshAddress) =>
    connectPinned(db, id, { ...address, username: config.sshUser, privateKey: identity.privateKey }, signal);
  const noteDown = (problem: string | null, hostKeyChanged = false) =>
    noteLinkDown(leader, id, { problem: problem && storable(problem, 400), hostKeyChanged });
  let lacksKey = slot.row.runnerId === null;
  let keyProblem = "";

  for (let failures = 0; ; ) {
    if (lacksKey) keyProblem = await identity.attach(vast, vastId);
    lacksKey = keyProblem !== "";
    const { state, vastStatus, network, linkTrouble } = slot.row;
    if (state === "stopped" || !MAY_ANSWER.includes(vastStatus ?? "")) {
      if (linkTrouble) await noteLinkUp(leader, id, null);
      failures = 0;
      await delay(SECOND, null, { signal });
      continue;
    }

    // From now, so that no deadline falls while it is being dialled.
    if (failures === 0) await noteDown(null);
    try {
      const isFirst = slot.row.runnerId === null;
      const link = await openTunnel(sshAddresses(network, isSimulated(config)), connect, { vastId, port, accept });
      // One that keeps breaking at once stays down, or it would put a dead worker's deadline off for ever.
      await Promise.race([link.called, delay(PROVEN_MS, null, { ref: false }), link.lost]);
      await noteLinkUp(leader, id, { ...link, isFirst }).catch(link.end);
      failures = 0;
      await link.lost;
    } catch (error) {
      signal.throwIfAborted();
      const refusal = error instanceof NoLink ? error : undefined;
      lacksKey ||= Boolean(refusal?.keyRefused);
      const why = keyProblem && `. The manager's key could not be attached: ${keyProblem}`;
      await noteDown(messageOf(error) + why, refusal?.hostKeyChanged);
    }
    await delay(backoffMs(failures++), null, { signal });
  }
}

/** The leader holds a link to each rental that was made with one, whatever WORKER_LINK is now. */
export async function keepLinks(
  config: Config,
  accept: (connection: Duplex, instanceId: number) => void,
): Promise<FeatureParts> {
  let identity = config.sshKeyFile ? await readIdentity(config.sshKeyFile) : undefined;
  const slots = new Map<number, Slot>();
  const keeping = new Set<Promise<unknown>>();

  async function run(leader: Uses<"config" | "log" | "until">) {
    const rows = new Map((await scanInstances(leader.db, COLUMNS, wantsLink)).map((row) => [row.id, row]));
    for (const [id, slot] of slots) {
      const row = rows.get(id);
      if (row) slot.row = row;
      else slot.ending.abort();
    }
    for (const [id, row] of rows) {
      if (slots.has(id)) continue;
      identity ??= await ownIdentity(leader);
      const slot = { row, ending: new AbortController() };
      const own = leader.until(slot.ending.signal);
      const kept = keep(own, slot, identity, (connection) => accept(connection, id))
        .catch((err) => own.signal.aborted || leader.log.warn({ err, instanceId: id }, "A link is set up anew"))
        .finally(() => {
          slots.delete(id);
          keeping.delete(kept);
        });
      slots.set(id, slot);
      keeping.add(kept);
    }
  }

  return {
    jobs: [{ name: "ssh links", everyMs: LOOK_EVERY_MS, run }],
    stop: async () => void (await Promise.all(keeping)),
  };
}
