import { eq, getTableColumns, like, ne, or, type SQL, sql } from "drizzle-orm";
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
  return (await scanInstances(db, ALL_COLUMNS, where, 1))[0];
}

export const noSuchInstance = (id: number) => new Refusal("NOT_FOUND", `There is no instance ${id}`);

export async function getInstance(db: Db, id: number): Promise<Instance> {
  const instance = await findInstance(db, eq(instances.id, id));
  if (!instance) throw noSuchInstance(id);
  return instance;
}

export const findInstances = (db: Db, where: SQL | undefined): Promise<Instance[]> =>
  scanInstances(db, ALL_COLUMNS, where);

const COLUMNS = getTableColumns(instances);
const ALL_COLUMNS = Object.keys(COLUMNS) as (keyof Instance)[];

/** For a list of names that is a constant, this is worked out once. */
const selections = new WeakMap<readonly string[], { fields: SQL; times: string[] }>();

function selectionOf(names: readonly (keyof Instance)[]) {
  const distinct = [...new Set(names)];
  const fields = sql.raw(distinct.map((name) => `"${toSnakeCase(name)}" as "${name}"`).join());
  const selection = { fields, times: distinct.filter((name) => COLUMNS[name].dataType === "date") };
  selections.set(names, selection);
  return selection;
}

/** In order of id, or any `limit` of them. As one JSON value, they are read several times faster than cell by cell. */
export async function scanInstances<Name extends keyof Instance>(
  db: Db,
  names: readonly Name[],
  where: SQL | undefined,
  limit?: number,
): Promise<Pick<Instance, Name>[]> {
  const { fields, times } = selections.get(names) ?? selectionOf(names);
  const ending = sql.raw(limit ? `limit ${limit}` : "order by id");
  const { rows } = only(
    await rowsOf<{ rows: Record<string, unknown>[] }>(
      db,
      sql`select coalesce(json_agg(picked), '[]') as rows
        from (select ${fields} from instances where ${where ?? sql`true`} ${ending}) as picked`,
    ),
  );
  for (const row of rows) for (const name of times) row[name] &&= new Date(row[name] as string);
  return rows as Pick<Instance, Name>[];
}

export const hasId = (id: number) => eq(instances.id, id);
