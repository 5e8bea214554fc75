import { sql } from "drizzle-orm";
import { type Clock, msBetween, SECOND } from "../../lib/clock";
import { messageOf, SetupError } from "../../lib/errors";
import { type Database, type Db, LOCKS } from "../../store";
import { TASK_LIMITS } from "../../store/shapes/tasks";
import { disarm } from "./disarm";
import { type Contents, fromNewerVersion, readBackup } from "./format";
import { FREE_SEQUENCES, readMigrations, readSequences, TABLES } from "./tables";

const EVENT_SEQUENCE = "events_seq_seq";
/** Vast allows one rental in about 5 seconds. */
const TASK_SEQUENCE = "tasks_id_seq";
const IDS_PER_SECOND = 0.25;
const EVENTS_PER_SECOND = 10_000;
const CLOCK_ALLOWANCE_MS = 400 * SECOND;

/** Throws unless this version can restore the file whole. It changes nothing. */
export async function verifyBackup(file: string): Promise<Contents> {
  const contents = await readBackup(file);
  if (contents.schemaVersion > readMigrations().length) throw fromNewerVersion(file);
  return contents;
}

/** Replaces everything in the database with a verified backup, in one transaction. Returns notes for the operator. */
export async function restore(database: Database, clock: Clock, file: string, backup: Contents): Promise<string[]> {
  const migrations = readMigrations();
  try {
    return await database.db.transaction(async (db) => {
      await db.execute(sql`set local idle_in_transaction_session_timeout = '10min'`);
      // A manager that starts meanwhile waits for this lock.
      await db.execute(sql`select pg_advisory_xact_lock(${LOCKS.migrations})`);
      await requireNoManager(db);
      const drawn = await readSequences(db);

      // Rows go into the schema that they came from, and then through the later migrations like any others.
      await db.execute(sql`drop table ${identifiers(TABLES)}`);
      await db.execute(sql`drop sequence ${identifiers(FREE_SEQUENCES)}`);
      await apply(db, migrations.slice(0, backup.schemaVersion));
      await readBackup(file, (table, batch) => insert(db, table, backup.tables[table] ?? [], batch));
      await advanceSequences(db, backup, drawn, clock.now());
      await apply(db, migrations.slice(backup.schemaVersion));
      const later = Object.entries(await readSequences(db)).filter(([name]) => !(name in backup.sequences));
      await advanceSequences(db, { ...backup, sequences: Object.fromEntries(later) }, drawn, clock.now());
      return disarm({ db, clock }, new Date(backup.createdAt));
    });
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(`${file} cannot be restored, and nothing was changed: ${messageOf(error)}`);
  }
}

/** On PostgreSQL. The embedded database has its file lock. */
export async function isManagerConnected(db: Db): Promise<boolean> {
  const managers = sql`pg_stat_activity where datname = current_database() and application_name = 'vast-manager leader'`;
  return (await db.$count(managers)) > 0;
}

export async function requireNoManager(db: Db): Promise<void> {
  if (!(await isManagerConnected(db))) return;
  throw new SetupError("A vast-manager is running on this database. Stop every replica, then restore.");
}

function identifiers(names: string[]) {
  return sql.join(
    names.map((name) => sql.identifier(name)),
    sql`, `,
  );
}

async function apply(db: Db, migrations: string[][]): Promise<void> {
  for (const statement of migrations.flat()) await db.execute(sql.raw(statement));
}

async function insert(db: Db, table: string, columns: string[], batch: string): Promise<void> {
  await db.execute(sql`
    insert into ${sql.identifier(table)} (${identifiers(columns)}) overriding system value
    select ${identifiers(columns)} from (
      select saved.* from jsonb_array_elements(${batch}::text::jsonb) as line,
        jsonb_populate_record(null::${sql.identifier(table)}, line -> 1) as saved
    ) as rows`);
}

/** Ids handed out after the backup live on in workers, links and cursors. Each sequence skips as many as there can be. */
async function advanceSequences(db: Db, backup: Contents, drawn: Record<string, number>, now: Date): Promise<void> {
  const ageSeconds = (Math.max(0, msBetween(new Date(backup.createdAt), now)) + CLOCK_ALLOWANCE_MS) / SECOND;
  for (const [name, last] of Object.entries(backup.sequences)) {
    const paced = Math.ceil(ageSeconds * (name === EVENT_SEQUENCE ? EVENTS_PER_SECOND : IDS_PER_SECOND));
    // Tasks come all at once, and name their files by their ids.
    const skipped = paced + (name === TASK_SEQUENCE ? TASK_LIMITS.unfinished : 0);
    await db.execute(sql`select setval(quote_ident(${name}), ${Math.max(last + skipped, drawn[name] ?? 0)}::bigint)`);
  }
}
