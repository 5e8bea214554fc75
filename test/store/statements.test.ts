import { sql } from "drizzle-orm";
import { expect, onTestFinished, test } from "vitest";
import { rowsOf } from "../../server/store/db/database";
import { emptyDatabase } from "../support/database";

async function open() {
  const { db, close } = await emptyDatabase();
  onTestFinished(() => db.execute(sql`drop table if exists shapes`).then(close));
  return db;
}

const shapesIn = async (db) => [...(await rowsOf(db, sql`select * from shapes`))];

test("a repeated statement follows a change of its table, and the rollback of one", async () => {
  const db = await open();
  await db.execute(sql`create table shapes as select 3 as sides`);
  expect(await shapesIn(db)).toEqual([{ sides: 3 }]);
  await db.execute(sql`alter table shapes add name text default 'triangle'`);
  expect(await shapesIn(db)).toEqual([{ sides: 3, name: "triangle" }]);

  const undone = db.transaction(async (inside) => {
    await inside.execute(sql`alter table shapes drop sides`);
    expect(await shapesIn(inside)).toEqual([{ name: "triangle" }]);
    throw new Error("Undo it");
  });
  await expect(undone).rejects.toThrow("Undo it");
  expect(await shapesIn(db)).toEqual([{ sides: 3, name: "triangle" }]);
});

test("a statement that fails can be run again", async () => {
  const db = await open();
  const divide = async (by) => (await rowsOf(db, sql`select 6 / ${by}::int as share`))[0].share;
  await expect(divide(0)).rejects.toMatchObject({ cause: { code: "22012" } });
  expect([await divide(2), await divide(null)]).toEqual([3, null]);
});

test("statements that never repeat do not pile up in the database", async () => {
  const db = await open();
  for (let each = 0; each < 60; each++) await db.execute(sql.raw(`select ${each} -- ${"x".repeat(100_000)}`));
  const [{ kept }] = await rowsOf(
    db,
    sql`select count(*)::int as kept from pg_prepared_statements where length(statement) > 100000`,
  );
  expect(kept).toBeLessThan(20);
});
