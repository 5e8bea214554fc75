import { and, eq } from "drizzle-orm";
import { DAY, later } from "../../lib/clock";
import { exclusively, type Store } from "../../store/events/append";
import { findInstances, isLive } from "../../store/instances/read";
import { instances } from "../../store/schema";
import { type Actor, isAutopilot } from "../../store/shapes/events";
import { badHostKill } from "../../store/shapes/kill-codes";
import { recordBan } from "../market/bans";
import { kill } from "./kill";
import { who } from "./orders";

export interface BanRequest {
  machineId: number;
  reason?: string;
  expiresAt?: Date;
}

const AUTOPILOT_BAN_MS = DAY;

/**
 * An operator's ban kills our instances on the machine, and returns their ids. The autopilot's is an automatic ban:
 * it only blocks new rentals, and expires.
 */
export function ban(store: Store, actor: Actor, request: BanRequest): Promise<number[]> {
  return exclusively(store, async (locked) => {
    const { machineId } = request;
    const automatic = isAutopilot(actor);
    const reason = request.reason || `Banned by ${who(actor)}`;
    const expiresAt = request.expiresAt ?? (automatic ? later(locked.clock.now(), AUTOPILOT_BAN_MS) : null);
    await recordBan(locked, actor, { machineId, reason, automatic, expiresAt });
    if (automatic) return [];

    const tenants = await findInstances(locked.db, and(eq(instances.machineId, machineId), isLive));
    for (const instance of tenants) await kill(locked, instance, { actor, ...badHostKill(machineId, reason) });
    return tenants.map((instance) => instance.id);
  });
}
