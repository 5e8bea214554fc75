import { sql } from "drizzle-orm";
import { describe, expect, onTestFinished, test } from "vitest";
import { notify, rowsOf } from "../../server/store/db/database";
import { openPostgres } from "../../server/store/db/postgres";
import { exclusively } from "../../server/store/events/append";
import { createPostgresDatabase, POSTGRES_URL } from "../support/postgres";
import { linkTo } from "./link";
import { lacksPgBouncer, startPgBouncer } from "./pgbouncer";

async function pooledDatabase(settings = []) {
  const { url, drop } = await createPostgresDatabase();
  onTestFinished(drop);
  return startPgBouncer(url, settings);
}

async function open(url) {
  const database = await openPostgres(url);
  onTestFinished(database.close);
  return database;
}

describe.skipIf(!POSTGRES_URL || lacksPgBouncer)("through PgBouncer", () => {
  test("a frozen replica loses the lead and the event log's lock, and notifications arrive", async () => {
    const url = await pooledDatabase();
    const link = await linkTo(url);
    const [frozen, other] = [await open(link.url), await open(url)];
    const heard = [];
    await other.listen("news", (payload) => heard.push(payload));
    await notify(frozen.db, "news", "hello");
    await expect.poll(() => heard).toEqual(["hello"]);

    expect(await frozen.claimLeadership()).not.toBeNull();
    expect(await other.claimLeadership()).toBeNull();
    await new Promise((locked) => {
      const holdForEver = () => new Promise(() => locked(link.silence()));
      exclusively({ db: frozen.db, clock: null }, holdForEver).catch(() => {});
    });

    expect(await exclusively({ db: other.db, clock: null }, async () => "written")).toBe("written");
    await expect.poll(other.claimLeadership).not.toBeNull();
    link.cut();
  });

  test("a leader that reconnects begins a new term, even on the same server connection", async () => {
    const url = await pooledDatabase();
    const link = await linkTo(url);
    const database = await open(link.url);
    const leaders = sql`select pid from pg_stat_activity
      where datname = current_database() and application_name = 'vast-manager leader'`;
    const first = await database.claimLeadership();
    expect(await database.claimLeadership()).toEqual(first);

    const observer = await open(url);
    const before = [...(await rowsOf(observer.db, leaders))];
    link.restore();
    // A restore goes by this name to see whether a manager runs.
    await expect.poll(() => rowsOf(observer.db, leaders)).toHaveLength(0);
    // The first claim may still go down the dropped connection.
    await expect.poll(database.claimLeadership).toEqual({ term: expect.toSatisfy((term) => term !== first.term) });
    expect([...(await rowsOf(observer.db, leaders))]).toEqual(before);
  });

  test.each([[[]], [["server_round_robin = 1"]]])("pooling by transaction is refused %j", async (settings) => {
    const url = await pooledDatabase(["pool_mode = transaction", ...settings]);
    await expect(openPostgres(url)).rejects.toThrow(/pool_mode = session/);
  });
});
