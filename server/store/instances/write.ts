import { and, eq, type SQL } from "drizzle-orm";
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
