import { type SQL, sql } from "drizzle-orm";
import { LOCKS, type Store } from "../db/database";
import { events } from "../schema";
import { type Actor, actorName, type NewEvent } from "../shapes/events";

export const EVENTS_CHANNEL = "events";

/**
 * Writers hold this lock from before they draw a `seq` until they commit. Events therefore become visible in `seq`
 * order, and a reader's cursor can never pass one that commits late.
 */
export const TAKE_EVENT_LOG: SQL = sql.raw(
  `(select true from pg_advisory_xact_lock(${LOCKS.eventLog}), pg_notify('${EVENTS_CHANNEL}', ''))`,
);

/** The same lock for a write of several rows that makes no event, and so should wake no reader. */
export const LOCK_EVENT_LOG: SQL = sql.raw(`(select true from pg_advisory_xact_lock(${LOCKS.eventLog}))`);

/**
 * A transaction in which no other event or transition can commit, so that a check and its write are atomic.
 * `work` gets a copy of `store` whose `db` is the transaction. Keep it short, and never call Vast inside it.
 */
export function exclusively<S extends Store, Result>(store: S, work: (locked: S) => Promise<Result>): Promise<Result> {
  return store.db.transaction(async (db) => {
    await db.execute(sql`select ${TAKE_EVENT_LOG}`);
    return work({ ...store, db });
  });
}

export async function appendEvent({ db, clock }: Store, actor: Actor, event: NewEvent): Promise<void> {
  const { type, ...data } = event;
  const instanceId = "instanceId" in event ? (event.instanceId ?? null) : null;
  await db.execute(sql`
    insert into ${events} (at, type, actor, instance_id, data)
    select ${clock.now().toISOString()}::timestamptz, ${type}::text, ${actorName(actor)}::text, ${instanceId}::integer,
      ${JSON.stringify(data)}::text::jsonb
    where ${TAKE_EVENT_LOG}`);
}

/** Thousands of events in one statement. */
export async function appendEvents(store: Store, actor: Actor, batch: NewEvent[]): Promise<void> {
  if (batch.length === 0) return;
  await exclusively(store, ({ db, clock }) =>
    db.insert(events).values(
      batch.map(({ type, ...data }) => ({
        at: clock.now(),
        type,
        actor: actorName(actor),
        instanceId: "instanceId" in data ? data.instanceId : null,
        data,
      })),
    ),
  );
}
