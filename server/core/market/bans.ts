import { and, desc, eq, gt, inArray, isNull, or } from "drizzle-orm";
import { type Actor, actorName, appendEvents, type Db, exclusively, type NewEvent, type Store } from "../../store";
import { type Ban, badHosts, type Instance } from "../../store/schema";

/** By machine, newest first. */
export async function activeBans({ db, clock }: Store, machineIds?: number[]): Promise<Map<number | null, Ban>> {
  const inForce = or(isNull(badHosts.expiresAt), gt(badHosts.expiresAt, clock.now()));
  const among = machineIds && inArray(badHosts.machineId, machineIds);
  const bans = await db.select().from(badHosts).where(and(inForce, among)).orderBy(desc(badHosts.createdAt));
  return new Map(bans.map((ban) => [ban.machineId, ban]));
}

export async function banOf(store: Store, machineId: number | null): Promise<Ban | undefined> {
  return machineId === null ? undefined : (await activeBans(store, [machineId])).get(machineId);
}

/** Every ban blocks a new rental. Only an operator's also blocks a start, and kills an instance that is there. */
export function banApplies(ban: Ban, to: "rental" | "start" | Pick<Instance, "origin" | "createdAt">): boolean {
  if (to === "rental") return true;
  // Adopting kills nothing, so a ban from before the adoption does not apply.
  return !ban.automatic && (to === "start" || to.origin === "deployed" || ban.createdAt > to.createdAt);
}

export const isLasting = ({ automatic, expiresAt }: Ban) => !automatic || expiresAt === null;

/** Replaces any earlier bans of these machines, with no event. */
export async function saveBans(db: Db, bans: Ban[]): Promise<void> {
  const machineIds = bans.map((ban) => ban.machineId);
  await db.delete(badHosts).where(inArray(badHosts.machineId, machineIds));
  if (bans.length > 0) await db.insert(badHosts).values(bans);
}

export const outlasts = ({ expiresAt }: Pick<Ban, "expiresAt">, end: Date | null) =>
  end !== null && (expiresAt === null || expiresAt > end);

interface BanTerms extends Pick<Ban, "automatic" | "expiresAt"> {
  /** The instance whose failure is the cause. */
  instanceId?: number;
}

/**
 * It kills nothing; `fleet/ban.ts` is the operator's verb. No ban shortens another, and an automatic one never replaces
 * a lasting one. A machine that is given no reason keeps the one that it has, or else takes `fallback`.
 */
export function recordBans(
  store: Store,
  actor: Actor,
  reasons: Map<number, string | undefined>,
  { automatic, expiresAt, instanceId }: BanTerms,
  fallback = "Banned",
): Promise<void> {
  return exclusively(store, async (locked) => {
    const standing = await activeBans(locked, [...reasons.keys()]);
    const shared = { automatic, author: actorName(actor), createdAt: locked.clock.now() };
    const bans = [...reasons].flatMap(([machineId, given]): Ban[] => {
      const old = standing.get(machineId);
      const ban = { ...shared, machineId, expiresAt, reason: given || old?.reason || fallback };
      if (!old) return [ban];
      if (automatic && isLasting(old)) return [];
      if (!outlasts(old, expiresAt)) return [ban];
      // An operator's ban blocks more than an automatic one, and so takes it over.
      return old.automatic && !automatic ? [{ ...ban, expiresAt: old.expiresAt }] : [];
    });
    await saveBans(locked.db, bans);
    const events = bans.map(({ machineId, reason }): NewEvent => {
      return {
        type: "host",
        machineId,
        instanceId,
        action: "banned",
        reason: `Machine ${machineId} banned: ${reason}`,
      };
    });
    await appendEvents(locked, actor, events);
  });
}

export function liftBans(
  store: Store,
  actor: Actor,
  machineIds: number[],
  { why, automaticOnly = false }: { why?: string; automaticOnly?: boolean } = {},
): Promise<void> {
  return exclusively(store, async (locked) => {
    const lifted = await locked.db
      .delete(badHosts)
      .where(and(inArray(badHosts.machineId, machineIds), automaticOnly ? eq(badHosts.automatic, true) : undefined))
      .returning();
    await appendEvents(
      locked,
      actor,
      lifted.map(({ machineId }) => ({
        type: "host",
        machineId,
        action: "unbanned",
        reason: `Machine ${machineId} unbanned${why ? `: ${why}` : ""}`,
      })),
    );
  });
}
