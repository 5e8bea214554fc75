import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { blankDatabase } from "../../scripts/blank-database.mjs";
import { TimedOut } from "../../server/lib/timeout";
import { DatabaseInUse, notify, rowsOf } from "../../server/store/db/database";
import { openEmbedded } from "../../server/store/db/embedded";
import { startThread } from "../../server/store/db/pglite-thread";
import { POSTGRES_URL } from "../support/postgres";

// In order, on one database, since a thread takes a second to start.
describe.skipIf(POSTGRES_URL)("the embedded database on its own thread", () => {
  let root;
  let directory;
  let database;
  beforeAll(async () => {
    root = await mkdtemp(join(tmpdir(), "vast-manager-"));
    directory = join(root, "live");
    await cp((await blankDatabase()).directory, directory, { recursive: true });
    database = await openEmbedded(directory);
    await database.db.execute(sql`create table notes (id integer constraint one_of_each primary key)`);
  });
  afterAll(() => rm(root, { recursive: true }));

  const add = (db, id) => db.execute(sql`insert into notes values (${id})`).execute();
  const has = async (id) => (await rowsOf(database.db, sql`select from notes where id = ${id}`)).length > 0;

  test("statements sent together each get their own answer, however long", async () => {
    const lengths = [3, 2_000_000, 0, 70_000];
    const answers = await Promise.all(
      lengths.map((length) => rowsOf(database.db, sql`select repeat('é', ${length}) as text, array[1, 2] as list`)),
    );
    expect(answers.map(([{ text, list }]) => [text.length, list])).toEqual(lengths.map((length) => [length, [1, 2]]));
  });

  test("an error names its code and constraint, and spoils no statement behind it", async () => {
    const [, refused] = await Promise.allSettled([add(database.db, 1), add(database.db, 1), add(database.db, 2)]);
    expect(refused.reason.cause).toMatchObject({ code: "23505", constraint: "one_of_each" });
    expect(await has(2)).toBe(true);
  });

  test("a transaction keeps other statements out until it is rolled back, but lets a ping by", async () => {
    let outside;
    const undone = database.db.transaction(async (inside) => {
      await add(inside, 10);
      outside = Promise.all([has(10), add(database.db, 11)]);
      await database.ping();
      throw new Error("Undo it");
    });
    await expect(undone).rejects.toThrow("Undo it");
    expect([(await outside)[0], await has(10), await has(11)]).toEqual([false, false, true]);
  });

  test("a transaction that ignored a failure does not pass for committed, and takes no more statements", async () => {
    let leaked;
    const careless = database.db.transaction(async (inside) => {
      leaked = inside;
      await add(inside, 20);
      await add(inside, 20).catch(() => {});
    });
    await expect(careless).rejects.toMatchObject({ code: "25P02" });
    await expect(add(leaked, 20)).rejects.toMatchObject({ cause: { message: "The transaction is over" } });
    expect(await has(20)).toBe(false);
  });

  test("a notification arrives after its commit, and never after a rollback", async () => {
    const heard = [];
    await database.listen("notes", (payload) => heard.push(payload));
    const undone = database.db.transaction((inside) => notify(inside, "notes", "undone").then(() => inside.rollback()));
    await expect(undone).rejects.toThrow();
    await database.db.transaction(async (inside) => {
      await notify(inside, "notes", "done");
      await database.ping();
      expect(heard).toEqual([]);
    });
    expect(heard).toEqual(["done"]);
  });

  test("a slow statement leaves the event loop free, and fails a ping that runs out of patience", async () => {
    const count = (upTo) => rowsOf(database.db, sql`select count(*) from generate_series(1, ${upTo}::integer)`);
    await count(1);
    const slow = count(1_000_000);
    await nextTurn();
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    onTestFinished(vi.useRealTimers);
    const ping = database.ping();
    vi.runAllTimers();
    await expect(Promise.race([slow, ping])).rejects.toThrow(TimedOut);
    expect(await slow).toEqual([{ count: 1_000_000 }]);
    await database.ping();
  });

  test("closing finishes what was sent, shuts PostgreSQL down, and only then frees the directory", async () => {
    await expect(openEmbedded(directory)).rejects.toThrow(DatabaseInUse);
    const last = add(database.db, 30);
    await nextTurn();
    await Promise.all([last, database.close()]);
    expect(existsSync(join(directory, "postmaster.pid"))).toBe(false);
    await expect(has(30)).rejects.toMatchObject({ cause: { message: "The database is closed" } });

    database = await openEmbedded(directory);
    expect(await has(30)).toBe(true);
    await database.close();
  });

  test("a thread that dies is reported", async () => {
    const started = once(process, "worker");
    const onFailure = vi.fn();
    await startThread(directory, onFailure);
    await (await started)[0].terminate();
    expect(onFailure.mock.calls).toEqual([["its thread has ended"]]);
  });
});
