import { asc, eq, getTableColumns, like, ne, or, type SQL, sql } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import { Refusal } from "../../lib/errors";
import { type Db, only, rowsOf } from "../db/database";
import { type Instance, instances } from "../schema";
import { linkUrl } from "../shapes/link";

export const isLive = ne(instances.state, "killed");
export const isUnsent = sql`(${instances.state} = 'requested' and ${instances.createSentAt} is null)`;
export const isTearingDown = sql`${instances.teardown} = 'pending'`;
/** The manager dials it. */
export const hasLink = like(instances.managerUrl, linkUrl("%"));
export const mayBill = or(isLive, isTearingDown);

export async function findInstance(db: Db, where: SQL | undefined): Promise<Instance | undefined> {
  const [instance] = await db.select().from(instances).where(where).limit(1);
  return instance;
}

export const noSuchInstance = (id: number) => new Refusal("NOT_FOUND", `There is no instance ${id}`);

export async function getInstance(db: Db, id: number): Promise<Instance> {
  const instance = await findInstance(db, eq(instances.id, id));
  if (!instance) throw noSuchInstance(id);
  return instance;
}

export function findInstances(db: Db, where: SQL | undefined): Promise<Instance[]> {
  return db.select().from(instances).where(where).orderBy(asc(instances.id));
}

/** `findInstances` for a whole fleet. As one JSON value, it is read several times faster than cell by cell. */
export async function scanInstances<Name extends keyof Instance>(
  db: Db,
  names: readonly Name[],
  where: SQL | undefined,
): Promise<Pick<Instance, Name>[]> {
  const columns = getTableColumns(instances);
  const distinct = [...new Set(names)];
  const fields = sql.raw(distinct.map((name) => `"${toSnakeCase(name)}" as "${name}"`).join());
  const picked = sql`select ${fields} from ${instances} where ${where ?? sql`true`} order by id`;
  const { rows } = only(
    await rowsOf<{ rows: Record<Name, unknown>[] }>(
      db,
      sql`select coalesce(json_agg(picked), '[]') as rows from (${picked}) as picked`,
    ),
  );
  const times = distinct.filter((name) => columns[name].dataType === "date");
  for (const row of rows) for (const name of times) row[name] &&= new Date(row[name] as string);
  return rows as Pick<Instance, Name>[];
}

export const hasId = (id: number) => eq(instances.id, id);
