import { and, ne, not } from "drizzle-orm";
import { instancesInWords } from "../../lib/text";
import { appendEvent, exclusively, WORKER } from "../../store";
import { hasId, hasLink, isLive, scanInstances, setManagerUrl } from "../../store/instances";
import { type Instance, instances } from "../../store/schema";
import { scriptCan } from "../../store/shapes/abilities";
import { isLinked } from "../../store/shapes/link";
import type { Uses } from "./services";

const ADDRESSES_NAMED = 3;
const bare = (url: string) => url.replace(/\/+$/, "");

/** Takes note of the address that a heartbeat says it was sent to. Gives the one to move to, if that is another. */
export async function followAddress(services: Uses<"config">, instance: Instance, called: string | undefined) {
  const { publicUrl } = services.config;
  if (!publicUrl || called === undefined || isLinked({ managerUrl: bare(called) })) return undefined;
  if (bare(called) !== bare(publicUrl)) return publicUrl;
  if (instance.managerUrl === publicUrl) return undefined;
  await exclusively(services, async (locked) => {
    await setManagerUrl(locked.db, hasId(instance.id), publicUrl);
    if (instance.managerUrl === null) return;
    const reason = `Its worker now calls the manager at ${publicUrl}`;
    await appendEvent(locked, WORKER, { type: "note", instanceId: instance.id, reason });
  });
  return undefined;
}

/** What to tell the operator of live rentals that know only another address than PUBLIC_URL, or null if there are none. */
export async function oldAddressWarning({ db, config: { publicUrl } }: Uses<"config">): Promise<string | null> {
  if (!publicUrl) return null;
  const elsewhere = and(isLive, not(hasLink), ne(instances.managerUrl, publicUrl));
  const rows = await scanInstances(db, ["id", "state", "managerUrl", "scriptVersion"], elsewhere);
  if (rows.length === 0) return null;
  const addresses = [...new Set(rows.map(({ managerUrl }) => managerUrl))].slice(0, ADDRESSES_NAMED).join(" and ");
  const stopped = rows.filter(({ state }) => state === "stopped");
  const unable = rows.filter((row) => row.state === "running" && !scriptCan(row, "move"));
  return [
    `PUBLIC_URL is ${publicUrl}, but the address known to ${instancesInWords(rows)} is ${addresses}.`,
    "Keep that answering until they have moved, or they fall silent and are killed.",
    ...(unable.length > 0
      ? [
          `The worker cannot move by itself on ${instancesInWords(unable)}: reboot to fetch the newest script, or replace.`,
        ]
      : []),
    ...(stopped.length > 0 ? [`Start ${instancesInWords(stopped)}, which cannot move while stopped.`] : []),
  ].join(" ");
}
