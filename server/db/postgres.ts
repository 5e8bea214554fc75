import { drizzle } from "drizzle-orm/postgres-js";
import { migrate } from "drizzle-orm/postgres-js/migrator";
import postgres from "postgres";
import { messageOf, SetupError } from "../errors";
import { type Database, LOCKS, MIGRATIONS, only } from "./database";

/** PostgreSQL ends a leader's session, and so frees its lock, after this much silence. */
export const LEADER_SESSION_SECONDS = 10;

const CLIENT = { onnotice: false, connect_timeout: 5, backoff: 0.5 } as const;

export async function openPostgres(url: string): Promise<Database> {
  await applyMigrations(url);
  const pool = postgres(url, {
    ...CLIENT,
    max: 10,
    queue_timeout: 15,
    query_timeout: 60,
    // A frozen replica must not keep the event log's lock from the others.
    connection: { application_name: "vast-manager", idle_in_transaction_session_timeout: 10_000 },
  });
  const leaderSession = postgres(url, {
    ...CLIENT,
    max: 1,
    max_lifetime: null,
    queue_timeout: 3,
    query_timeout: 3,
    cancel_timeout: 1,
    connection: { application_name: "vast-manager leader", idle_session_timeout: LEADER_SESSION_SECONDS * 1000 },
  });

  return {
    kind: "postgres",
    db: drizzle({ client: pool, casing: "snake_case" }),
    async listen(channel, onNotify, onReconnect) {
      await pool.listen(channel, onNotify, onReconnect, () => {});
    },
    async claimLeadership() {
      // Taking a lock that the session holds succeeds. A new session is a new term: another may have led between.
      const { held, term } = only(
        await leaderSession<{ held: boolean; term: number }[]>`
          select pg_try_advisory_lock(${LOCKS.leader}) as held, pg_backend_pid() as term`,
      );
      return held ? { term } : null;
    },
    async close() {
      await Promise.all([pool.end({ timeout: 3 }), leaderSession.end({ timeout: 1 })]);
    },
  };
}

async function applyMigrations(url: string): Promise<void> {
  const session = postgres(url, { ...CLIENT, max: 1, queue_timeout: 10 });
  try {
    // Replicas that start together take turns.
    await session`select pg_advisory_lock(${LOCKS.migrations})`;
    await migrate(drizzle({ client: session }), MIGRATIONS);
  } catch (error) {
    throw new SetupError(`The database at DATABASE_URL cannot be opened: ${messageOf(error)}`);
  } finally {
    await session.end({ timeout: 1 });
  }
}
