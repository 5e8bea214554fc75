import { expect, test } from "vitest";
import { DAY } from "../../../server/lib/clock";
import { startFleet } from "../../support/fleet";

async function watch(fleet) {
  const dashboard = await fleet.dashboard();
  dashboard.socket.emit("fleet:watch");
  await expect.poll(() => dashboard.received("fleet:snapshot").length).toBe(1);
  const changes = () => dashboard.received("fleet:patch").flatMap((patch) => patch.changed);
  return { ...dashboard, snapshot: dashboard.received("fleet:snapshot")[0], changes };
}

test("a snapshot and its patches add up to the fleet's list", async () => {
  const fleet = await startFleet();
  const first = await fleet.run();
  const { snapshot, changes } = await watch(fleet);
  await fleet.run();
  await fleet.api.mutate("instances.kill", { id: first.id });
  await fleet.tick();

  const table = () => {
    const rows = new Map(snapshot.instances.map((row) => [row.id, row]));
    for (const change of changes()) rows.set(change.id, { ...rows.get(change.id), ...change });
    return [...rows.values()].map(({ id, state, teardown, vastStatus }) => ({ id, state, teardown, vastStatus }));
  };
  await expect.poll(table).toEqual([
    { id: first.id, state: "killed", teardown: "confirmed", vastStatus: null },
    { id: first.id + 1, state: "running", teardown: null, vastStatus: "running" },
  ]);
});

test("a dashboard is sent only what changed, and causes no Vast call", async () => {
  const fleet = await startFleet();
  const [exiting] = await fleet.runMany(3);
  await fleet.tick();
  const callsBefore = fleet.vast.calls.length;
  const { changes } = await watch(fleet);
  expect(fleet.vast.calls.length).toBe(callsBefore);

  fleet.vast.exit(exiting.vastId);
  await fleet.tick();

  await expect
    .poll(() => Object.assign({}, ...changes()))
    .toMatchObject({ vastStatus: "exited", warning: "It exited" });
  expect(new Set(changes().map((change) => change.id))).toEqual(new Set([exiting.id]));
  expect(changes().filter((change) => "gpuName" in change)).toEqual([]);
});

test("telemetry goes as compact rows, only to those who watch, and never into the event log", async () => {
  const fleet = await startFleet();
  const worker = await fleet.rent();
  await worker.report("register");
  const [watcher, listener] = [await watch(fleet), await fleet.dashboard()];
  const eventsBefore = await fleet.events();

  await worker.report("heartbeat", { progress: 0.25 });

  await expect
    .poll(() => watcher.received("fleet:telemetry").flat())
    .toEqual([[worker.id, null, null, null, null, 0.25]]);
  expect(listener.received("fleet:telemetry")).toEqual([]);
  expect(await fleet.events()).toEqual(eventsBefore);
});

test("a change of status reaches a watcher, and a killed instance leaves after a day", async () => {
  const fleet = await startFleet();
  const { id } = await fleet.run();
  await fleet.api.mutate("instances.kill", { id });
  await fleet.tick();
  const { received } = await watch(fleet);

  await fleet.api.mutate("settings.update", { maxDph: 7 });
  await expect.poll(() => received("fleet:status").at(-1)?.caps?.maxDph).toBe(7);
  fleet.clock.advance(DAY);
  await expect.poll(() => received("fleet:patch").flatMap((patch) => patch.removed)).toEqual([id]);
});
