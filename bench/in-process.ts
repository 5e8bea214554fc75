import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "drizzle-orm";
import { readConfig } from "../server/cli/wiring/config";
import { MONITOR_HOOKS } from "../server/cli/wiring/hooks";
import { createServices } from "../server/cli/wiring/services";
import { createMonitor } from "../server/core/monitor/monitor";
import { later, MINUTE, SECOND } from "../server/lib/clock";
import { createSimulator } from "../server/simulator";
import type { Database, Db } from "../server/store/db/database";
import { openEmbedded } from "../server/store/db/embedded";
import { openPostgres } from "../server/store/db/postgres";
import { instances } from "../server/store/schema";
import { DEFAULT_DEADLINES } from "../server/store/shapes/states";
import { virtualClock } from "../test/support/clock";
import { createPostgresDatabase } from "../test/support/postgres";
import { ratePerSecond, spread } from "./figures";
import type { DatabaseKind } from "./rig";

export async function withDatabase<Result>(kind: DatabaseKind, use: (database: Database) => Promise<Result>) {
  const directory = await mkdtemp(join(tmpdir(), "vast-manager-bench-"));
  const server = kind === "postgres" ? await createPostgresDatabase() : undefined;
  const database = server ? await openPostgres(server.url) : await openEmbedded(join(directory, "data"));
  try {
    return await use(database);
  } finally {
    await database.close();
    await server?.drop();
    await rm(directory, { recursive: true });
  }
}

export async function addRunning(db: Db, size: number, now: Date, vastIdOf: (index: number) => number) {
  const rows = Array.from({ length: size }, (_, index) => ({
    uuid: `bench-${index}`,
    vastId: vastIdOf(index),
    ...({ origin: "deployed", state: "running", createdBy: "system", deadlines: DEFAULT_DEADLINES } as const),
    ...{ createdAt: now, stateSince: now, lastHeartbeatAt: now, deadlineAt: later(now, 10 * MINUTE) },
    ...{ dphTotal: 0.3, dphStorage: 0.01 },
  }));
  for (let from = 0; from < size; from += 500) await db.insert(instances).values(rows.slice(from, from + 500));
}

/** A transaction of one update and one insert, 32 at a time, with no HTTP and no lock. */
export function bareTransactionsPerSecond(kind: DatabaseKind) {
  return withDatabase(kind, async ({ db }) => {
    await db.execute(sql`create table counters as select id, 0 as count from generate_series(0, 999) as id`);
    await db.execute(sql`create unique index on counters (id)`);
    await db.execute(sql`create table entries (seq bigserial primary key, id integer)`);
    const ids = Array.from({ length: 4_000 }, (_, index) => index % 1_000);
    return ratePerSecond(ids, 32, (id) =>
      db.transaction(async (tx) => {
        await tx.execute(sql`update counters set count = count + 1 where id = ${id}`);
        await tx.execute(sql`insert into entries (id) values (${id})`);
      }),
    );
  });
}

/** One tick over a running fleet whose telemetry has all changed: parse and store every page, probe, and judge. */
export function monitorPass(kind: DatabaseKind, size: number) {
  return withDatabase(kind, async (database) => {
    const clock = virtualClock();
    const sim = createSimulator({ clock, machines: 0 });
    await addRunning(database.db, size, clock.now(), () => sim.addRental().id);

    // Vast's time is left out by fetching its pages beforehand.
    const pages = new Map<string, string>();
    const fetch: typeof globalThis.fetch = async (url, init) => {
      if (!pages.has(String(url))) pages.set(String(url), await (await sim.fetch(url, init)).text());
      return new Response(pages.get(String(url)));
    };
    const config = readConfig({ VAST_API_KEY: sim.apiKey, VAST_URL: sim.url, VAST_PACING: "off", LOG_LEVEL: "silent" });
    const services = await createServices({ config, database, clock, fetch, signal: new AbortController().signal });
    const monitor = await createMonitor(services, MONITOR_HOOKS, 20 * SECOND);

    const times = [];
    let queries = 0;
    Reflect.get(database.db, "session").logger.logQuery = () => queries++;
    for (let pass = 0; pass < 10; pass++) {
      clock.advance(20 * SECOND);
      pages.clear();
      let token: string | null = null;
      do token = (await services.vast.listPage(token)).nextToken;
      while (token);
      queries = 0;
      const startedAt = performance.now();
      await monitor.tick();
      times.push(performance.now() - startedAt);
    }
    await services.feed.stop();
    // The first pass stores every field, and the next two warm the JIT.
    return { ms: spread(times.slice(3)).median, queries };
  });
}
