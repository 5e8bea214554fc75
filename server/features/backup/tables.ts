import { getTableName, is, sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { getTableConfig, PgSequence, PgTable } from "drizzle-orm/pg-core";
import { type Db, MIGRATIONS } from "../../store";
import * as schema from "../../store/schema";

const definitions: unknown[] = Object.values(schema);

function parentsFirst(tables: PgTable[]): string[] {
  const visited = new Set<PgTable>();
  const withParents = (table: PgTable): string[] => {
    if (visited.has(table)) return [];
    visited.add(table);
    const parents = getTableConfig(table).foreignKeys.map((key) => key.reference().foreignTable);
    return [...parents.flatMap(withParents), getTableName(table)];
  };
  return tables.flatMap(withParents);
}

/** Every table of the schema, each after those that it refers to. Others in the same database are left alone. */
export const TABLES = parentsFirst(definitions.filter((each) => is(each, PgTable)));
/** Most of the data, and none of the fleet's state. */
export const LOG_TABLES = ["logs", "log_chunks", "instance_samples"];
export const FREE_SEQUENCES = definitions.flatMap((each) => (is(each, PgSequence) && each.seqName) || []);

/** Each migration's statements. A schema's version is the number of migrations that made it. */
export function readMigrations(): string[][] {
  return readMigrationFiles(MIGRATIONS).map((migration) => migration.sql);
}

export async function readColumns(db: Db, table: string): Promise<string[]> {
  const rows = await db
    .select({ name: sql<string>`attname::text` })
    .from(sql`pg_attribute`)
    .where(sql`attrelid = to_regclass(quote_ident(${table})) and attnum > 0 and not attisdropped and attgenerated = ''`)
    .orderBy(sql`attnum`);
  return rows.map((row) => row.name);
}

/** The last value drawn from each of the schema's sequences; 0 if none has been. */
export async function readSequences(db: Db): Promise<Record<string, number>> {
  const ownedByTable = sql`exists (
    select from pg_depend join pg_class owner on owner.oid = refobjid
    where objid = to_regclass(quote_ident(sequencename)) and deptype in ('a', 'i') and owner.relname::text in ${TABLES})`;
  const rows = await db
    .select({ name: sql<string>`sequencename::text`, last: sql`coalesce(last_value, 0)`.mapWith(Number) })
    .from(sql`pg_sequences`)
    .where(sql`schemaname = 'public' and (sequencename::text in ${FREE_SEQUENCES} or ${ownedByTable})`);
  return Object.fromEntries(rows.map(({ name, last }) => [name, last]));
}
