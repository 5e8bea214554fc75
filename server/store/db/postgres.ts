import { drizzle } from "drizzle-orm/postgres-js";
import { migrate } from "drizzle-orm/postgres-js/migrator";
import postgres from "postgres";
import { messageOf, SetupError } from "../../lib/errors";
import { type Database, LOCKS, MIGRATIONS, only } from "./database";
import { serverProblem } from "./postgres-checks";

/** PostgreSQL ends a leader's session, and so frees its lock, after this much silence. */
export const LEADER_SESSION_SECONDS = 10;
/** A frozen replica must not keep the event log's lock from the others. */
const IDLE_TRANSACTION_SECONDS = 10;

/** A longer one lists its rows, and is seldom sent twice. */
const LONGEST_PREPARED = 8_192;

// Timeouts are set by statements, since PgBouncer refuses them at connection time, or drops them if told to ignore them.
const CLIENT = { onnotice: false, connect_timeout: 5, backoff: 0.5 } as const;

export async function openPostgres(url: string): Promise<Database> {
  await applyMigrations(url);
  const pool = postgres(url, {
    ...CLIENT,
    max: 10,
    queue_timeout: 15,
    query_timeout: 20,
    cancel_timeout: 2,
    connection: { application_name: "vast-manager" },
  });
  prepareStatements(pool);
  setUpTransactions(pool);
  const leaderSession = postgres(url, {
    ...CLIENT,
    max: 1,
    max_lifetime: null,
    queue_timeout: 3,
    query_timeout: 3,
    cancel_timeout: 1,
    connection: { application_name: "vast-manager leader" },
  });
  let claims = 0;

  return {
    kind: "postgres",
    db: drizzle({ client: pool, casing: "snake_case" }),
    async listen(channel, onNotify, onReconnect) {
      await pool.listen(channel, onNotify, onReconnect, () => {});
    },
    async claimLeadership() {
      // Taking a lock that the session holds succeeds. A new session is a new term: another may have led between.
      // The session keeps the number of its first claim, because a pooler can give the next one the same process id.
      claims += 1;
      const { held, term } = only(
        await leaderSession<{ held: boolean; term: number }[]>`
          select pg_try_advisory_lock(${LOCKS.leader}) as held,
            set_config('idle_session_timeout', ${`${LEADER_SESSION_SECONDS}s`}, false),
            coalesce(
              nullif(current_setting('vast_manager.term', true), ''),
              set_config('vast_manager.term', ${String(claims)}, false)
            )::int as term`,
      );
      return held ? { term } : null;
    },
    ping: async () => void (await leaderSession`select 1`),
    async close() {
      await Promise.all([pool.end({ timeout: 3 }), leaderSession.end({ timeout: 1 })]);
    },
  };
}

/** drizzle would have each statement described and planned every time, which takes longer than running it. */
function prepareStatements(session: Pick<postgres.Sql, "unsafe">): void {
  const { unsafe } = session;
  session.unsafe = ((text: string, values: never[]) =>
    unsafe(text, values, { prepare: text.length <= LONGEST_PREPARED, simple: false })) as typeof unsafe;
}

/** The limit on idleness travels with each transaction's first statement, so it costs no round trip. */
function setUpTransactions(pool: postgres.Sql): void {
  const { begin } = pool;
  const limit = `set local idle_in_transaction_session_timeout = '${IDLE_TRANSACTION_SECONDS}s'`;
  pool.begin = (<Result>(work: (transaction: postgres.TransactionSql) => Promise<Result>) =>
    begin(async (transaction) => {
      const limited = transaction.unsafe(limit).execute();
      // If it fails, so does the work, which must have ended before the transaction does.
      limited.catch(() => {});
      prepareStatements(transaction);
      const result = await work(transaction);
      await limited;
      return result;
    })) as typeof begin;
}

async function applyMigrations(url: string): Promise<void> {
  const connect = () => postgres(url, { ...CLIENT, max: 1, queue_timeout: 10 });
  const [session, another] = [connect(), connect()];
  try {
    const problem = await serverProblem(session, another).finally(() => another.end({ timeout: 1 }));
    if (problem) throw new Error(problem);
    // Replicas that start together take turns.
    await session`select pg_advisory_lock(${LOCKS.migrations})`;
    await migrate(drizzle({ client: session }), MIGRATIONS);
  } catch (error) {
    throw new SetupError(`The database at DATABASE_URL cannot be opened: ${messageOf(error)}`);
  } finally {
    await session.end({ timeout: 1 });
  }
}
