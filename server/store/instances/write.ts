import { and, eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import type { Db } from "../db/database";
import { type Instance, instances } from "../schema";
import { hasId } from "./read";

/** An update that can reach only these columns. It gives the ids of the rows that it changed. */
export function writerOf<Columns extends Partial<Instance>>() {
  return async (db: Db, where: SQL | undefined, set: { [Name in keyof Columns]?: Columns[Name] | SQL }) =>
    db.update(instances).set(set).where(where).returning({ id: instances.id });
}

export type Versioned = Pick<Instance, "id" | "version">;

/** The row, unless it has changed state since it was read. */
export const unmoved = ({ id, version }: Versioned) => and(hasId(id), eq(instances.version, version));

const COLUMN_NAMES = new Map(Object.keys(getTableColumns(instances)).map((name) => [name, toSnakeCase(name)]));

/** One row's new values in an update of many, by the database's names. */
export function toPatch(values: Partial<Instance>): Record<string, unknown> {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([name, value]) => [COLUMN_NAMES.get(name), value]));
}

/** Sets each row from a JSON column named `patch`. A patch that leaves a column out keeps the row's value. */
export function setFromPatch(rows: { patch: object }[]): SQL {
  const columns = [...new Set(rows.flatMap(({ patch }) => Object.keys(patch)))].sort().map((name) => `"${name}"`);
  return sql.raw(
    `(${columns}) = (select ${columns} from jsonb_populate_record(instances, patch)), updated_at = clock_timestamp()`,
  );
}
