import { randomBytes } from "node:crypto";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { createGzip } from "node:zlib";
import { getTableName, sql } from "drizzle-orm";
import type { Clock } from "../../lib/clock";
import { SetupError } from "../../lib/errors";
import { type Database, type Db, only } from "../../store";
import { installation } from "../../store/db/open";
import { LOGIN_RECORD_PREFIX } from "../../store/login-record";
import { records } from "../../store/schema";
import { FORMAT, type Header, sealed } from "./format";
import { LOG_TABLES, readColumns, readMigrations, readSequences, TABLES } from "./tables";

/** Disk pages read at a time. Few, because the embedded database runs one statement at a time. */
const PAGES_PER_READ = 16;

/** All tables as they were at one moment. `source` names the relation that holds a table's rows. */
interface Snapshot {
  db: Db;
  source(table: string): string;
}

export interface DumpOptions {
  /** False leaves the tables of logs and charts empty. */
  logs?: boolean;
  signal?: AbortSignal;
}

/** Streams a backup of one moment into `destination`, and ends it. The manager can go on working meanwhile. */
export function dump(
  { db, kind }: Database,
  clock: Clock,
  destination: Writable,
  { logs = true, signal }: DumpOptions = {},
): Promise<void> {
  const tables = TABLES.filter((table) => logs || !LOG_TABLES.includes(table));
  const write = (snapshot: Snapshot) =>
    pipeline(sealed(linesOf(snapshot, tables, clock)), createGzip(), destination, { signal });
  return kind === "embedded" ? withCopiedTables(db, tables, write) : withTransaction(db, write);
}

function withTransaction(pool: Db, work: (snapshot: Snapshot) => Promise<void>): Promise<void> {
  return pool.transaction(
    async (db) => {
      // The destination sets the pace, and floats must keep every digit.
      await db.execute(sql`set local idle_in_transaction_session_timeout = '10min'`);
      await db.execute(sql`set local extra_float_digits = 3`);
      await work({ db, source: (table) => table });
    },
    { isolationLevel: "repeatable read", accessMode: "read only" },
  );
}

/** The embedded database has one session, which a transaction keeps from the manager. So it only makes quick copies. */
async function withCopiedTables(db: Db, tables: string[], work: (snapshot: Snapshot) => Promise<void>): Promise<void> {
  const prefix = `backup_${randomBytes(4).toString("hex")}`;
  const source = (table: string) => `${prefix}_${tables.indexOf(table)}`;
  await db.transaction(async (copying) => {
    for (const table of tables) {
      await copying.execute(sql`create temp table ${sql.identifier(source(table))} as table ${sql.identifier(table)}`);
    }
  });
  try {
    await work({ db, source });
  } finally {
    for (const table of tables) await db.execute(sql`drop table ${sql.identifier(source(table))}`);
  }
}

async function* linesOf({ db, source }: Snapshot, tables: string[], clock: Clock): AsyncGenerator<string> {
  yield `${JSON.stringify(await describe(db, clock))}\n`;
  for (const table of tables) {
    const pageCount = sql`pg_relation_size(quote_ident(${source(table)})) / current_setting('block_size')::integer`;
    const { pages } = only(await db.select({ pages: pageCount.mapWith(Number) }).from(sql`(select) as nothing`));
    for (let page = 0; page < pages; page += PAGES_PER_READ) {
      const rows = await db
        .select({ json: sql<string>`row_to_json(stored.*)::text` })
        .from(sql`${sql.identifier(source(table))} as stored`)
        .where(
          sql`ctid >= ${`(${page},0)`}::tid and ctid < ${`(${page + PAGES_PER_READ},0)`}::tid and ${belongsInBackup(table)}`,
        );
      yield rows.map(({ json }) => `["${table}",${json}]\n`).join("");
      await yieldToOthers();
    }
  }
}

/** A backup that is kept beside the API key must not get its finder past Vast's second factor. */
function belongsInBackup(table: string) {
  return table === getTableName(records) ? sql`not starts_with(stored.key, ${LOGIN_RECORD_PREFIX})` : sql`true`;
}

async function describe(db: Db, clock: Clock): Promise<Header> {
  const owner = await installation.read(db);
  if (!owner) throw new SetupError("This database is empty, so there is nothing to back up");
  const tables: Header["tables"] = {};
  for (const table of TABLES) tables[table] = await readColumns(db, table);
  return {
    ...FORMAT,
    createdAt: clock.now().toISOString(),
    schemaVersion: readMigrations().length,
    installation: owner,
    tables,
    sequences: await readSequences(db),
  };
}
