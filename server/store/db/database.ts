import { join } from "node:path";
import { type SQL, sql } from "drizzle-orm";
import type { PgDatabase, PgQueryResultHKT } from "drizzle-orm/pg-core";
import type { Clock } from "../../lib/clock";
import { SetupError } from "../../lib/errors";
import { PACKAGE_ROOT } from "../../lib/package-root";

/** A connection pool or an open transaction. */
export type Db = PgDatabase<PgQueryResultHKT>;

/** What it takes to read or change stored state. */
export interface Store {
  db: Db;
  clock: Clock;
}

export interface Database {
  kind: "embedded" | "postgres";
  db: Db;
  /** Notifications sent while the connection was down are lost, so `onReconnect` should catch up. */
  listen(channel: string, onNotify: (payload: string) => void, onReconnect?: () => void): Promise<void>;
  /** Takes the leader's lock if it is free, or confirms that this process still has it. Null if another does. */
  claimLeadership(): Promise<{ term: number } | null>;
  /** Rejects within a few seconds unless the database answers. It waits for no open transaction. */
  ping(): Promise<void>;
  close(): Promise<void>;
}

/** Another process has the embedded database open. */
export class DatabaseInUse extends SetupError {}
export class DatabaseDamaged extends SetupError {}

export const MIGRATIONS = { migrationsFolder: join(PACKAGE_ROOT, "drizzle") };

/** Advisory lock keys. */
export const LOCKS = { eventLog: 0x766d01, leader: 0x766d02, migrations: 0x766d03 };

/** Reaches every replica's `listen`, this one's too. Inside a transaction it is sent on commit. Up to 8,000 bytes. */
export async function notify(db: Db, channel: string, payload = ""): Promise<void> {
  await db.execute(sql`select pg_notify(${channel}, ${payload})`);
}

/** Builds a statement once for each pool or transaction. Building a small one takes longer than running it. */
export function builtOnce<Statement extends object>(build: (db: Db) => Statement): (db: Db) => Statement {
  const built = new WeakMap<Db, Statement>();
  return (db) => {
    const statement = built.get(db) ?? build(db);
    built.set(db, statement);
    return statement;
  };
}

/**
 * For `column = anyOf(ids)`. Unlike `inArray`, it is the same statement for a list of any length. Without the subquery,
 * a scan would read the list again for each row.
 */
export const anyOf = (ids: Iterable<number>) => sql`any((select ${`{${[...ids]}}`}::text::bigint[])::bigint[])`;

/** For a statement that always returns a row. */
export function only<Row>(rows: Row[]): Row {
  const [row] = rows;
  if (row === undefined) throw new Error("The statement returned no row");
  return row;
}

/** Runs a hand-written statement. PGlite wraps its rows, and `postgres` does not. */
export async function rowsOf<Row>(db: Db, statement: SQL): Promise<Row[]> {
  const result = (await db.execute(statement)) as Row[] | { rows: Row[] };
  return Array.isArray(result) ? result : result.rows;
}
