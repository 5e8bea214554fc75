import { crc32 } from "node:zlib";
import { and, eq, gt, isNull, ne, sql } from "drizzle-orm";
import { later, MINUTE, msBetween, SECOND } from "../../lib/clock";
import type { Config } from "../../lib/config";
import { sum } from "../../lib/sum";
import { instancesInWords, perHour, spanInWords } from "../../lib/text";
import { appendEvent, type Db, MONITOR, type Store } from "../../store";
import {
  endLinkTrouble,
  extendDeadlines,
  findInstance,
  hasId,
  hasLink,
  isLive,
  restartIdleClocks,
  scanInstances,
  setLinkTrouble,
} from "../../store/instances";
import { type Instance, instances, type Workload } from "../../store/schema";
import { type LinkTrouble, linkUrl } from "../../store/shapes/link";
import type { SshAddress } from "../../vast/types";
import { withInstance } from "./orders";

/** Above the ports that Linux hands out by itself, and those that programs commonly take. */
const FIRST_PORT = 61_000;
const PORTS = 4_500;
/** The worker script tries again within 5 s, but a call into a dead link takes 30 s to fail. */
const TIME_TO_CALL_MS = 45 * SECOND;
const WORTH_A_NOTE_MS = MINUTE;
const WORTH_AN_ALERT_MS = 3 * MINUTE;

/** With `args`, Vast starts no SSH server. */
export const isDialled = ({ workerLink }: Config, { launch }: Pick<Workload, "launch">) =>
  workerLink === "ssh" && launch === "ssh";

/** Simulated containers share one machine, so each gets a port of its own. */
export const linkUrlFor = (fleet: string, id: number) => linkUrl(FIRST_PORT + ((crc32(fleet) + id) % PORTS));

export function noteLinkDown({ db, clock }: Store, id: number, news: Omit<LinkTrouble, "since">) {
  const since = sql`coalesce((${instances.linkTrouble}->>'since')::bigint, ${clock.now().getTime()})`;
  return setLinkTrouble(db, id, sql`${JSON.stringify(news)}::text::jsonb || jsonb_build_object('since', ${since})`);
}

interface Made {
  address: SshAddress;
  hostKey: string;
  /** Its worker has never called. */
  isFirst: boolean;
}

/** Ends a link's trouble, which counts against no one. `link` is null if it is the container that went down. */
export function noteLinkUp(store: Store, id: number, link: Made | null) {
  return withInstance(store, id, async (locked, { linkTrouble, runnerId }) => {
    if (!linkTrouble) return;
    const { db } = locked;
    const [since, now] = [new Date(linkTrouble.since), locked.clock.now()];
    const downMs = msBetween(since, now);
    await endLinkTrouble(db, id, now);
    // One that went down unheard has failed. With time added, it would pass for one that stopped itself in our absence.
    if (!link && runnerId === null) return;
    const isLong = downMs >= WORTH_A_NOTE_MS;
    await extendDeadlines(db, since, now, later(now, isLong ? TIME_TO_CALL_MS : 0), hasId(id));
    if (isLong) await restartIdleClocks(db, now, hasId(id));
    if (!link || !(isLong || link.isFirst)) return;
    const { address, hostKey } = link;
    const how = link.isFirst ? `is up, with the host key ${hostKey}` : `is back after ${spanInWords(downMs)}`;
    const reason = `Its SSH link through ${address.host}:${address.port} ${how}`;
    await appendEvent(locked, MONITOR, { type: "note", instanceId: id, reason });
  });
}

/** Whether it may be our own network that keeps this instance's link down: no other link has worked since. */
export async function mayBeOurNetwork(db: Db, { id, linkTrouble }: Instance): Promise<boolean> {
  if (!linkTrouble) return false;
  const heardSince = gt(instances.lastHeartbeatAt, new Date(linkTrouble.since));
  return !(await findInstance(db, and(hasLink, ne(instances.id, id), isNull(instances.linkTrouble), heardSince)));
}

/** What to tell the operator of running containers whose links stay down, or null if there are none. */
export async function linksDownWarning({ db, clock }: Store): Promise<string | null> {
  const isLong = sql`(${instances.linkTrouble}->>'since')::bigint <= ${clock.now().getTime() - WORTH_AN_ALERT_MS}`;
  const where = and(isLive, isLong, eq(instances.vastStatus, "running"));
  const rows = await scanInstances(db, ["id", "dphTotal", "linkTrouble"], where);
  const first = rows.find((row) => row.linkTrouble?.problem);
  if (!first) return null;
  const cost = perHour(sum(rows, (row) => row.dphTotal));
  return `The manager cannot dial ${instancesInWords(rows)}, billing ${cost}. Instance ${first.id}: ${first.linkTrouble?.problem}. Check that this network lets SSH out, to high ports.`;
}
