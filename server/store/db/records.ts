import { eq, sql } from "drizzle-orm";
import { records } from "../schema";
import { builtOnce, type Db, only } from "./database";

const byKey = builtOnce((db) =>
  db
    .select()
    .from(records)
    .where(eq(records.key, sql.placeholder("key")))
    .prepare("record"),
);

/** A typed handle on one JSON value in the database. */
export function defineRecord<Value extends object>(key: string) {
  return {
    key,
    async read(db: Db): Promise<Value | undefined> {
      const [row] = await byKey(db).execute({ key });
      return row?.value as Value | undefined;
    },
    async write(db: Db, value: Value): Promise<void> {
      await db.insert(records).values({ key, value }).onConflictDoUpdate({ target: records.key, set: { value } });
    },
    async readOrCreate(db: Db, value: Value): Promise<Value> {
      const rows = await db
        .insert(records)
        .values({ key, value })
        .onConflictDoUpdate({ target: records.key, set: { key } })
        .returning();
      return only(rows).value as Value;
    },
  };
}
