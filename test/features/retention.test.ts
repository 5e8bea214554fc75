import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { DAY } from "../../server/lib/clock";
import { rowsOf } from "../../server/store/db/database";
import { embeddedTest } from "../support/database";
import { startFleet } from "../support/fleet";

test("pruning drops old events and the long dead, but never what may bill or its timeline", async () => {
  const fleet = await startFleet({ settings: { retentionDays: 7 } });
  const [gone, stuck, alive] = await fleet.runMany(3);
  await fleet.api.mutate("instances.kill", { id: gone.id });
  await fleet.tick();
  await fleet.api.mutate("instances.kill", { id: stuck.id });
  const before = await fleet.events();

  fleet.clock.advance(6 * DAY);
  await fleet.runJob("prune");
  expect(await fleet.events()).toEqual(before);

  fleet.clock.advance(2 * DAY);
  await fleet.runJob("prune");
  await expect(fleet.instance(gone.id)).rejects.toMatchObject({ code: "NOT_FOUND" });
  expect(await fleet.instance(stuck.id)).toMatchObject({ teardown: "pending" });
  expect(await fleet.events()).toEqual(before.filter(({ instanceId }) => [stuck.id, alive.id].includes(instanceId)));
});

test("a dashboard that is up to date needs no reset after a prune and a restart", async () => {
  const fleet = await startFleet({ settings: { retentionDays: 1 } });
  await fleet.run();
  await fleet.api.mutate("settings.update", { maxDph: 5 });
  const { seq } = await fleet.api.query("instances.list");
  fleet.clock.advance(2 * DAY);
  await fleet.runJob("prune");
  await fleet.restart();

  expect((await fleet.api.query("instances.list")).seq).toBe(seq);
  const dashboard = await fleet.dashboard({ after: seq });
  await fleet.api.mutate("settings.update", { maxDph: 6 });
  await expect.poll(() => dashboard.events.length).toBe(1);
  expect(dashboard.received("reset")).toEqual([]);
});

embeddedTest("the embedded database gets pruned space back, with snapshots off too", async () => {
  const fleet = await startFleet({ env: { SNAPSHOT_MINUTES: "0" }, settings: { retentionDays: 1 } });
  const size = async () =>
    (await rowsOf(fleet.services.db, sql`select pg_relation_size('events')::integer as bytes`))[0].bytes;
  const machines = Array.from({ length: 1_000 }, (_, index) => ({ machineId: index + 1 }));
  await fleet.api.mutate("hosts.banMany", { machines });
  fleet.clock.advance(2 * DAY);
  await fleet.runJob("prune");
  expect(await size()).toBeGreaterThan(100_000);
  await fleet.runJob("vacuum");
  expect(await size()).toBe(0);
});
