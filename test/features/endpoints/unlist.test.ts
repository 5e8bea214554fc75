import { expect } from "vitest";
import { embeddedTest } from "../../support/database";
import { startFleet } from "../../support/fleet";
import { startRolling } from "../rollouts/support";
import { listedIds, SERVICE } from "./support";

const beat = (worker, fields = {}) => worker.report("heartbeat", { script: 3, ...fields });
const told = async (worker) => (await beat(worker)).state;

embeddedTest("a drain reaches a worker after its pollers, and at once if it has none", async () => {
  const fleet = await startFleet({ workload: SERVICE });
  const [unpolled, polled, forgotten] = await fleet.runMany(3);
  const drain = ({ id }) => fleet.api.mutate("instances.drain", { id });
  await fleet.pass(1);
  await drain(unpolled);
  expect(await told(unpolled)).toBe("draining");

  expect(await listedIds(fleet)).toEqual([polled.id, forgotten.id]);
  await drain(polled);
  expect(await listedIds(fleet)).toEqual([forgotten.id]);
  expect((await fleet.events()).at(-1).reason).toContain("serves for 15 s more");
  await fleet.restart();
  fleet.clock.advance(14_000);
  expect(await told(polled)).toBe("running");
  expect(await polled.report("pushLogs", { source: "run", text: "hello\n" })).toMatchObject({ state: "running" });
  expect((await fleet.instance(polled.id)).state).toBe("draining");
  fleet.clock.advance(1_000);
  expect(await told(polled)).toBe("draining");

  fleet.clock.advance(600_000);
  await drain(forgotten);
  expect(await told(forgotten)).toBe("draining");
});

embeddedTest("the wait takes at most half of what a drain's deadline or a limit leaves", async () => {
  const workload = { ...SERVICE, deadlines: { draining: 40 } };
  const fleet = await startFleet({ workload, settings: { endpointLagSeconds: 300 }, tickMs: 60_000 });
  const ordered = await fleet.run();
  const limited = await fleet.run({ deploy: { limits: { maxHours: 100 / 3600 } } });
  await fleet.pass(75);
  await listedIds(fleet);
  await fleet.api.mutate("instances.drain", { id: ordered.id });

  await fleet.pass(17);
  expect([await told(ordered), await told(limited), await listedIds(fleet)]).toEqual(["running", "running", []]);
  fleet.clock.advance(4_000);
  expect([await told(ordered), await told(limited)]).toEqual(["draining", "draining"]);
});

embeddedTest("a restart and a reboot wait for pollers too", async () => {
  const fleet = await startFleet({ workload: { ...SERVICE, commands: { run: "serve" } } });
  const [restarted, rebooted] = await fleet.runMany(2);
  const reboots = () => fleet.vast.calls.filter(({ operation }) => operation === "reboot").length;
  await beat(restarted);
  await fleet.pass(1);
  expect(await listedIds(fleet)).toHaveLength(2);

  await fleet.api.mutate("instances.restart", { id: restarted.id });
  await fleet.api.mutate("instances.reboot", { id: rebooted.id });
  await fleet.restart();
  await fleet.pass(14);
  expect([await listedIds(fleet), (await beat(restarted)).commands, reboots()]).toEqual([[], [], 0]);

  await fleet.pass(1);
  const { commands } = await beat(restarted);
  expect([commands, reboots()]).toMatchObject([[{ name: "restart" }], 1]);
  await beat(restarted, { done: commands[0].id, health: "starting" });
  expect(await listedIds(fleet)).toEqual([]);
  await beat(restarted, { health: "passing" });
  expect(await listedIds(fleet)).toEqual([restarted.id]);
});

embeddedTest(
  "a rollout keeps the old worker until its replacement is listed, and gives up one that never is",
  async () => {
    const fleet = await startRolling({ size: 1, workload: { ...SERVICE, deadlines: { bench_done: 100 } } });
    await fleet.pass(1);
    await fleet.order("rollout");
    const lists = [];
    let portless;
    async function each() {
      lists.push(await listedIds(fleet));
      portless ??= fleet.vast.rentals()[1];
      if (portless && !portless.destroyedAt) fleet.vast.patch(portless.id, { ports: {} });
    }

    expect(await fleet.settle({ each })).toMatchObject({ state: "done" });
    expect(lists.filter((ids) => ids.length === 0)).toEqual([]);
    expect(fleet.creates()).toBe(2);
    expect(JSON.stringify(await fleet.events())).toContain("Vast shows no public address for its ports");
  },
);

async function startUpdating(size, settings = {}) {
  const workload = { ...SERVICE, commands: { run: "old" } };
  const fleet = await startRolling({ size, settings, workload, edit: { commands: { run: "new" } } });
  for (const worker of fleet.old) await beat(worker);
  await fleet.pass(1);
  await listedIds(fleet);
  await fleet.order("rollout", { surge: 5 });
  await fleet.runJob("rollouts");
  return fleet;
}

embeddedTest("the only worker of a polled list is replaced, where it would be updated in place", async () => {
  const fleet = await startUpdating(1);
  expect(await fleet.states()).toEqual(["running", "requested"]);
  expect(await listedIds(fleet)).toEqual([fleet.old[0].id]);
});

embeddedTest("with no room for a replacement it is updated all the same, after its pollers", async () => {
  const fleet = await startUpdating(1, { maxInstances: 1 });
  expect([await listedIds(fleet), (await beat(fleet.old[0])).commands]).toEqual([[], []]);
  expect(JSON.stringify(await fleet.events())).toContain("No other worker serves while it is updated");
  fleet.clock.advance(15_000);
  expect((await beat(fleet.old[0])).commands).toMatchObject([{ name: "update", seconds: 1785 }]);
});

embeddedTest(
  "a rollback in place leaves one worker in the list, whatever its surge or an unlisted worker",
  async () => {
    const fleet = await startUpdating(3);
    fleet.vast.patch(fleet.old[0].vastId, { ports: {} });
    async function obey() {
      for (const worker of fleet.old) {
        const [command] = (await beat(worker)).commands;
        if (!command) continue;
        await worker.report("register", { bootId: String(command.id), script: 3 });
        await fetch(`${fleet.url}/worker/job`, { headers: { authorization: `Bearer ${worker.token}` } });
        await worker.report("running");
      }
      expect(await listedIds(fleet)).not.toEqual([]);
    }
    expect(await fleet.settle({ each: obey })).toMatchObject({ state: "done", passed: 3 });

    // A rollback has no canary, so all would go at once.
    await fleet.order("rollout", { revision: 1, surge: 5 });
    expect(await fleet.settle({ each: obey })).toMatchObject({ state: "done", passed: 3 });
    expect(fleet.creates()).toBe(0);
  },
);
