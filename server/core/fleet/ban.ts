import { and, inArray } from "drizzle-orm";
import { DAY, later } from "../../lib/clock";
import { type Actor, exclusively, isAutopilot, type Store } from "../../store";
import { findInstances, isLive } from "../../store/instances";
import { instances } from "../../store/schema";
import { badHostKill } from "../../store/shapes/kill-codes";
import { recordBans } from "../market/bans";
import { kill } from "./kill";
import { who } from "./orders";

const AUTOPILOT_BAN_MS = DAY;

/**
 * Bans all of the machines or none, in a few statements however many they are. An operator's ban kills our instances
 * there, and returns their ids. The autopilot's is an automatic ban: it only blocks new rentals, and expires.
 */
export function ban(
  store: Store,
  actor: Actor,
  machines: { machineId: number; reason?: string }[],
  until?: Date,
): Promise<number[]> {
  const reasons = new Map(machines.map(({ machineId, reason }) => [machineId, reason]));
  const fallback = `Banned by ${who(actor)}`;
  return exclusively(store, async (locked) => {
    const automatic = isAutopilot(actor);
    const expiresAt = until ?? (automatic ? later(locked.clock.now(), AUTOPILOT_BAN_MS) : null);
    await recordBans(locked, actor, reasons, { automatic, expiresAt }, fallback);
    if (automatic) return [];

    const tenants = await findInstances(locked.db, and(inArray(instances.machineId, [...reasons.keys()]), isLive));
    for (const [machineId, reason] of reasons) {
      for (const instance of tenants.filter((tenant) => tenant.machineId === machineId)) {
        await kill(locked, instance, { actor, ...badHostKill(machineId, reason || fallback) });
      }
    }
    return tenants.map((instance) => instance.id);
  });
}
