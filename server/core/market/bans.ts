import { and, desc, eq, gt, inArray, isNull, or } from "drizzle-orm";
import type { Db } from "../../store/db/database";
import { appendEvent, appendEvents, exclusively, type Store } from "../../store/events/append";
import { type BadHost, badHosts } from "../../store/schema";
import { type Actor, actorName } from "../../store/shapes/events";

const inForce = (now: Date) => or(isNull(badHosts.expiresAt), gt(badHosts.expiresAt, now));

export function activeBans(db: Db, now: Date): Promise<BadHost[]> {
  return db.select().from(badHosts).where(inForce(now)).orderBy(desc(badHosts.createdAt));
}

export async function activeBan({ db, clock }: Store, machineId: number): Promise<BadHost | undefined> {
  const [ban] = await db
    .select()
    .from(badHosts)
    .where(and(eq(badHosts.machineId, machineId), inForce(clock.now())));
  return ban;
}

/** Records a ban and kills nothing; `fleet/ban.ts` is the operator's verb. An automatic ban never replaces a lasting one. */
export function recordBan(
  store: Store,
  actor: Actor,
  ban: Pick<BadHost, "machineId" | "reason" | "automatic" | "expiresAt">,
): Promise<void> {
  return exclusively(store, async (locked) => {
    const standing = await activeBan(locked, ban.machineId);
    if (ban.automatic && standing && (!standing.automatic || standing.expiresAt === null)) return;
    const values = { ...ban, author: actorName(actor), createdAt: locked.clock.now() };
    await locked.db.insert(badHosts).values(values).onConflictDoUpdate({ target: badHosts.machineId, set: values });
    const reason = `Machine ${ban.machineId} banned: ${ban.reason}`;
    await appendEvent(locked, actor, { type: "host", machineId: ban.machineId, action: "banned", reason });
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
