import { and, inArray } from "drizzle-orm";
import { appendEvents, exclusively, type Store } from "../../store/events/append";
import { findInstances, isLive } from "../../store/instances/read";
import { badHosts, instances } from "../../store/schema";
import { type Actor, actorName } from "../../store/shapes/events";
import { badHostKill } from "../../store/shapes/kill-codes";
import { kill } from "./kill";
import { who } from "./orders";

/**
 * An operator's `ban` for a whole list, all or none. It takes a few statements however long the list is, since no
 * other change to the fleet can commit meanwhile. Returns the ids of the instances that it killed.
 */
export function banList(
  store: Store,
  actor: Actor,
  machines: { machineId: number; reason?: string }[],
  expiresAt: Date | null,
): Promise<number[]> {
  const reasons = new Map(machines.map(({ machineId, reason }) => [machineId, reason || `Banned by ${who(actor)}`]));
  const machineIds = [...reasons.keys()];
  return exclusively(store, async (locked) => {
    const shared = { author: actorName(actor), automatic: false, createdAt: locked.clock.now(), expiresAt };
    const bans = [...reasons].map(([machineId, reason]) => ({ ...shared, machineId, reason }));
    await locked.db.delete(badHosts).where(inArray(badHosts.machineId, machineIds));
    await locked.db.insert(badHosts).values(bans);
    await appendEvents(
      locked,
      actor,
      bans.map(({ machineId, reason }) => ({
        type: "host",
        machineId,
        action: "banned",
        reason: `Machine ${machineId} banned: ${reason}`,
      })),
    );

    const tenants = await findInstances(locked.db, and(inArray(instances.machineId, machineIds), isLive));
    for (const { machineId, reason } of bans) {
      for (const instance of tenants.filter((tenant) => tenant.machineId === machineId)) {
        await kill(locked, instance, { actor, ...badHostKill(machineId, reason) });
      }
    }
    return tenants.map((instance) => instance.id);
  });
}
