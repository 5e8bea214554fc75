import { asc, eq } from "drizzle-orm";
import { MINUTE, msBetween } from "../lib/clock";
import { builtOnce, type Db, type Store } from "./db/database";
import { appendEvent, exclusively } from "./events/append";
import { conditions } from "./schema";
import { CONDITION_KINDS, type ConditionKind, type ConditionView } from "./shapes/condition-kinds";
import { type Actor, MONITOR } from "./shapes/events";

/** A critical condition is announced again this often for as long as it lasts. */
export const REMINDER_MS = 10 * MINUTE;

export interface Condition {
  kind: ConditionKind;
  message: string;
  instanceId?: number;
  workload?: string;
  /** Tells apart conditions of one kind that each need an alert. */
  topic?: string;
}
type Subject = Omit<Condition, "message">;
type Stored = typeof conditions.$inferSelect;

const allOpen = builtOnce((db) =>
  db.select().from(conditions).orderBy(asc(conditions.since), asc(conditions.key)).prepare("conditions"),
);

const keyOf = ({ kind, instanceId, workload, topic }: Subject) =>
  [kind, instanceId ?? workload ?? topic].filter(Boolean).join(":");

/** Safe to repeat: it then only updates the message, or sends a reminder that is due. */
export async function raiseCondition(store: Store, condition: Condition): Promise<void> {
  const key = keyOf(condition);
  await exclusively(store, async (locked) => {
    const now = locked.clock.now();
    const [stored] = await locked.db.select().from(conditions).where(eq(conditions.key, key));
    const announce = !stored || reminderDue(stored, now);
    const latest = { message: condition.message, announcedAt: announce ? now : stored.announcedAt };
    await locked.db
      .insert(conditions)
      .values({ ...condition, ...latest, key, since: now })
      .onConflictDoUpdate({ target: conditions.key, set: latest });
    if (!announce) return;
    const { message, topic: _, ...subject } = condition;
    const status = stored ? "reminder" : "raised";
    await appendEvent(locked, MONITOR, { type: "condition", key, status, reason: message, ...subject });
  });
}

export const clearCondition = (store: Store, subject: Subject, actor: Actor = MONITOR) =>
  clearKey(store, keyOf(subject), actor);

export function clearKey(store: Store, key: string, actor: Actor = MONITOR): Promise<boolean> {
  return exclusively(store, async (locked) => {
    const [cleared] = await locked.db.delete(conditions).where(eq(conditions.key, key)).returning();
    if (!cleared) return false;
    const reason = `Cleared: ${CONDITION_KINDS[cleared.kind].title}`;
    await appendEvent(locked, actor, { type: "condition", key, status: "cleared", reason, ...subjectOf(cleared) });
    return true;
  });
}

/** Makes `wanted` the only open conditions of these kinds. It writes nothing when they already are. */
export async function syncConditions(store: Store, kinds: ConditionKind[], wanted: Condition[]): Promise<void> {
  const open = (await allOpen(store.db).execute()).filter(({ kind }) => kinds.includes(kind));
  const unwanted = new Map(open.map((stored) => [stored.key, stored]));
  for (const condition of wanted) {
    const stored = unwanted.get(keyOf(condition));
    unwanted.delete(keyOf(condition));
    const current = stored?.message === condition.message && !reminderDue(stored, store.clock.now());
    if (!current) await raiseCondition(store, condition);
  }
  for (const key of unwanted.keys()) await clearKey(store, key);
}

export async function openConditions(db: Db): Promise<ConditionView[]> {
  const rows = await allOpen(db).execute();
  return rows.map(({ since, announcedAt: _, ...row }) => ({ ...row, since: since.toISOString() }));
}

/** The first of these kinds of which a condition stands. */
export async function firstRaised(db: Db, kinds: readonly ConditionKind[]): Promise<ConditionKind | undefined> {
  const open = await allOpen(db).execute();
  return kinds.find((kind) => open.some((row) => row.kind === kind));
}

export const isRaised = async (db: Db, kind: ConditionKind) => (await firstRaised(db, [kind])) !== undefined;

function reminderDue(stored: Stored, now: Date): boolean {
  return CONDITION_KINDS[stored.kind].severity === "critical" && msBetween(stored.announcedAt, now) >= REMINDER_MS;
}

function subjectOf({ kind, instanceId, workload }: Stored): Subject {
  return { kind, instanceId: instanceId ?? undefined, workload: workload ?? undefined };
}
