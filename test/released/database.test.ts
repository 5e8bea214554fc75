import { openAsBlob } from "node:fs";
import { PGlite } from "@electric-sql/pglite";
import { sql } from "drizzle-orm";
import postgres from "postgres";
import { expect, inject, onTestFinished, test } from "vitest";
import { readConfig } from "../../server/cli/wiring/config";
import { MONITOR_HOOKS } from "../../server/cli/wiring/hooks";
import { startManager } from "../../server/cli/wiring/manager";
import { createMonitor } from "../../server/core/monitor/monitor";
import { SECOND } from "../../server/lib/clock";
import { startSimulator } from "../../server/simulator";
import { rowsOf } from "../../server/store/db/database";
import { wrapEmbedded } from "../../server/store/db/embedded";
import { backendOf } from "../../server/store/db/pglite-backend";
import { openPostgres } from "../../server/store/db/postgres";
import { instances } from "../../server/store/schema";
import { apiClient } from "../support/client";
import { virtualClock } from "../support/clock";
import { ADMIN_TOKEN } from "../support/fleet";
import { createPostgresDatabase, POSTGRES_URL } from "../support/postgres";
import { tempDirectory } from "../support/process";
import { expectEditsToOutdate, RELEASES } from "./support";

/** The release's own schema and rows, opened as after an upgrade. */
async function upgrade({ statements }) {
  if (!POSTGRES_URL) {
    const client = await PGlite.create({ loadDataDir: await openAsBlob(inject("blankArchive")) });
    await client.exec(statements);
    return wrapEmbedded(backendOf(client));
  }
  const { url } = await createPostgresDatabase(inject("run"));
  const loader = postgres(url, { max: 1, onnotice: false });
  await loader.unsafe(statements).finally(() => loader.end());
  return openPostgres(url);
}

test.each(RELEASES)("the database of $name opens, gives the same answers, and its fleet goes on", async (release) => {
  const clock = virtualClock(release.now);
  const vast = await startSimulator({ clock, machines: 0, quirks: { stopSeconds: 0 } });
  for (const rental of release.rentals) vast.addRental(rental);
  const database = await upgrade(release);
  const variables = { VAST_API_KEY: vast.apiKey, VAST_URL: vast.url, VAST_PACING: "off", LOG_LEVEL: "silent" };
  const config = readConfig({ ...variables, ADMIN_TOKEN, PORT: "0", DATA_DIR: tempDirectory() });
  const manager = await startManager({ config, database, clock, pages: "none", lead: false });
  onTestFinished(async () => {
    for (const part of [manager, vast, database]) await part.close();
  });
  const api = apiClient(manager.url, ADMIN_TOKEN);

  // A reply may have gained fields, but no stored value may have changed.
  for (const { path, input, reply } of release.replies) expect(await api.query(path, input), path).toMatchObject(reply);
  expect(await apiClient(manager.url, release.viewerToken).query("auth.session")).toMatchObject({ role: "viewer" });
  if (!POSTGRES_URL) {
    const version = sql`select current_setting('server_version_num')::integer / 10000 as major`;
    const why = "a data directory opens only in the major version that wrote it";
    expect(await rowsOf(database.db, version), why).toEqual([{ major: release.embeddedMajor }]);
  }

  const before = await database.db.select().from(instances).orderBy(instances.id);
  const withState = (state) => before.find((row) => row.state === state);
  const warned = before.filter(({ warning }) => warning).map(({ state, warningCode }) => `${state} ${warningCode}`);
  expect(new Set(warned)).toEqual(new Set(["stopped stop_again", "loading loading_deadline"]));
  expect(await api.query("cuzk.status", { id: withState("draining").id })).toMatchObject({ hostKeyChanged: true });

  const worker = apiClient(manager.url, vast.rental(withState("running").vastId).env.VAST_MANAGER_TOKEN);
  const monitor = await createMonitor(manager.services, MONITOR_HOOKS, 20 * SECOND);
  for (let tick = 0; tick < 3; tick++) {
    clock.advance(20 * SECOND);
    expect(await worker.mutate("instances.heartbeat", {})).toMatchObject({ state: "running" });
    await monitor.tick();
    await monitor.act();
  }
  // The teardown that was pending is finished, held rentals that never registered are ended, and nothing else is.
  const destroyed = vast.history().filter(({ destroyedAt }) => destroyedAt);
  const doomed = before.filter(
    ({ teardown, warningCode }) => teardown === "pending" || warningCode === "loading_deadline",
  );
  expect(destroyed.map(({ id }) => id)).toEqual(doomed.map(({ vastId }) => vastId));
  expect((await api.query("instances.summary")).pendingTeardowns).toBe(0);
  expect((await api.query("fleet.status")).conditions).not.toContainEqual(expect.objectContaining({ kind: "hold" }));
  await expectEditsToOutdate(api);
});
