import { expect, test } from "vitest";
import { all, bannedMachines, conditionOf, hostRecord } from "../../core/fleet/support";
import { WORKLOAD } from "../../support/fleet";
import { CRASHING, NEW, OLD, startRolling } from "./support";

const failuresOnRecord = async (fleet) => (await hostRecord(fleet)).filter(({ failure }) => failure);

async function expectOldFleetIntact(fleet) {
  expect(await fleet.ids("running")).toEqual(fleet.old.map(({ id }) => id));
  expect(fleet.images()).toEqual(all(fleet.old.length, OLD));
  expect([await bannedMachines(fleet), await failuresOnRecord(fleet)]).toEqual([[], []]);
  expect(await fleet.conditions()).toEqual(["rollout_stopped"]);
}

test("each replacement is ready before an old worker is drained, through a restart of the manager", async () => {
  const fleet = await startRolling();
  expect(await fleet.order("rollout")).toMatchObject({ rollout: { state: "running", from: 1, remaining: 3 } });
  await fleet.order("rollout");
  await fleet.turns(4);
  await fleet.restart();

  expect(await fleet.settle()).toMatchObject({ state: "done", passed: 3, comparison: { before: 100, after: 100 } });
  expect(fleet.images()).toEqual(all(3, NEW));
  expect([fleet.seen, fleet.creates()]).toEqual([{ fewestReady: 3, mostLive: 4 }, 3]);
  expect(await fleet.instance(fleet.old[0].id)).toMatchObject({ killCode: "drained" });
  expect((await fleet.events({ types: ["rollout"] })).map(({ action }) => action)).toEqual(["started", "done"]);
});

test("the canary goes alone, and then `surge` at a time", async () => {
  const fleet = await startRolling({ size: 4 });
  await fleet.order("rollout", { surge: 3 });
  await fleet.turns(3, { boot: fleet.tick });
  expect(fleet.creates()).toBe(1);
  await fleet.settle();
  expect(fleet.seen).toEqual({ fewestReady: 4, mostLive: 7 });
});

test("an image that cannot be pulled stops it at the first try, and one call rolls back", async () => {
  const fleet = await startRolling({ simulator: { quirks: { brokenImages: [NEW] } } });
  await fleet.order("rollout");
  expect(await fleet.settle({ boot: fleet.tick })).toMatchObject({ state: "stopped" });
  expect((await conditionOf(fleet, "rollout_stopped")).message).toContain("not found");
  await expectOldFleetIntact(fleet);
  expect(fleet.creates()).toBe(1);

  await fleet.order("rollout", { revision: 1 });
  expect(await fleet.settle()).toMatchObject({ state: "done", rollback: true, passed: 0 });
  expect((await fleet.api.query("workloads.list")).workloads).toMatchObject([{ image: OLD, revision: 1 }]);
  expect(await fleet.instances("running")).toMatchObject(all(3, { outdated: false }));
  expect([await fleet.conditions(), fleet.creates()]).toEqual([[], 1]);
});

const bootTo = (fleet, ...reports) =>
  async function boot() {
    await fleet.tick();
    for (const instance of await fleet.instances("loading")) {
      for (const [name, input] of [["register"], ...reports])
        await fleet.workerOf(instance).mutate(`instances.${name}`, input);
    }
  };

test.each([
  ["fails in its setup", [["failed", { reason: "no such model" }]], /no such model/],
  ["misses the gate", [["paramsDone"], ["benchDone", { rate: 5 }]], /too slow/],
  [
    "crashes in its run",
    [["paramsDone"], ["benchDone", { rate: 100 }], ["running"], ["heartbeat", CRASHING]],
    /crashed 5/,
  ],
  ["is clearly slower", [["paramsDone"], ["benchDone", { rate: 60 }], ["running"]], /slower.*60\/h.*100\/h/],
])("a revision that %s on two machines stops it, and no host is blamed", async (_, reports, reason) => {
  const fleet = await startRolling({ size: 1, workload: { minRate: 10 } });
  await fleet.order("rollout");
  const { state, reason: given } = await fleet.settle({ boot: bootTo(fleet, ...reports) });
  await fleet.turn();
  expect([state, given, fleet.creates()]).toEqual(["stopped", expect.stringMatching(reason), 2]);
  await expectOldFleetIntact(fleet);
});

test("one bad machine does not stop it, nor does a rate within the spread of machines", async () => {
  const fleet = await startRolling({ size: 1 });
  await fleet.order("rollout");
  await fleet.turn({ boot: bootTo(fleet, ["failed", { reason: "CUDA error 804" }]) });
  expect(await fleet.settle({ rate: 85 })).toMatchObject({ state: "done", passed: 1 });
});

test("an operator can accept a slower revision", async () => {
  const fleet = await startRolling({ size: 1 });
  await fleet.order("rollout");
  const { comparison } = await fleet.settle({ rate: 50 });
  expect(comparison.costPerUnitAfter).toBeCloseTo(2 * comparison.costPerUnitBefore);
  await fleet.order("rollout", { allowSlower: true });
  expect(await fleet.settle({ rate: 50 })).toMatchObject({ state: "done" });
  expect([fleet.images(), await fleet.conditions()]).toEqual([[NEW], []]);
});

test.each([
  ["is half", 1500],
  ["is never counted", 0],
])("a revision whose benchmark is as good, but whose output %s, is stopped", async (_, after) => {
  const fleet = await startRolling({ size: 0, edit: {}, tickMs: 90_000 });
  fleet.old.push(await fleet.run({ rate: 3000 }));
  await fleet.order("save", { image: NEW });
  const counters = new Map();
  async function each() {
    for (const instance of await fleet.instances("running")) {
      const completed = (counters.get(instance.id) ?? 0) + (instance.revision === 1 ? 3000 : after) / 40;
      counters.set(instance.id, completed);
      await fleet.workerOf(instance).mutate("instances.heartbeat", completed ? { completed } : {});
    }
  }
  await fleet.turns(4, { each });
  await fleet.order("rollout");
  await fleet.turnUntil(({ comparison }) => comparison, { each, rate: 3000 });
  expect(await fleet.rollout()).toMatchObject({ passed: 0, comparison: { basis: "output", after } });
  expect(await fleet.instance(fleet.old[0].id)).toMatchObject({ state: "running" });
});

test("a canary that fails after passing stops it before another handover, and a rollback replaces it", async () => {
  const fleet = await startRolling();
  await fleet.order("rollout", { surge: 2 });
  await fleet.turnUntil(({ passed }) => passed > 0);
  await fleet.turn();
  await fleet.workerOf(await fleet.instance(4)).mutate("instances.heartbeat", CRASHING);
  expect(await fleet.settle()).toMatchObject({ state: "stopped", reason: expect.stringContaining("after passing") });
  expect(await fleet.ids("running")).toEqual([2, 3, 4]);

  await fleet.order("rollout", { revision: 1 });
  await fleet.settle();
  expect(fleet.images()).toEqual(all(3, OLD));
});

test("a canary whose container exits after passing stops it too, and its host is not blamed", async () => {
  const fleet = await startRolling();
  await fleet.order("rollout");
  await fleet.turnUntil(({ passed }) => passed > 0);
  fleet.vast.exit((await fleet.instance(4)).vastId);
  expect(await fleet.settle({ boot: fleet.tick })).toMatchObject({ state: "stopped", passed: 1 });
  expect([fleet.images(), await failuresOnRecord(fleet)]).toEqual([[OLD, OLD], []]);
});

test.each([
  ["a smaller one that fits under the cap", { num_gpus: 8, dph_total: 2.4 }, /spend cap of \$3/],
  ["one that is far dearer", { gpu_name: "H100 SXM", num_gpus: 8, dph_total: 12 }, /times as dear, from \$12/],
])("a large worker is not traded for %s", async (_, offer, words) => {
  const fleet = await startRolling({ size: 0, edit: {}, settings: { maxDph: 3 } });
  await fleet.run({ offer: { num_gpus: 8, dph_total: 2.4 } });
  fleet.vast.addOffer(offer);
  await fleet.order("save", { image: NEW });
  await fleet.order("rollout", { allowSlower: true });
  await fleet.turn();
  expect([(await fleet.rollout()).reason, fleet.images()]).toEqual([expect.stringMatching(words), [OLD]]);
});

test.each([
  ["maxInstances", 1, /instance cap of 1/],
  ["maxDph", 0.5, /spend cap of \$0.5.*leaves.*replacement costs/],
])("it waits and says so while %s leaves no room", async (cap, value, words) => {
  const fleet = await startRolling({ size: 1, settings: { [cap]: value } });
  await fleet.order("rollout");
  await fleet.turn();
  expect([(await conditionOf(fleet, "rollout_blocked")).message, fleet.creates()]).toEqual([
    expect.stringMatching(words),
    0,
  ]);

  await fleet.api.mutate("settings.update", { [cap]: 100 });
  expect(await fleet.settle()).toMatchObject({ state: "done" });
  expect(await fleet.conditions()).toEqual([]);
});

test("with no offer it says so, searches sparingly, and takes other hardware when that comes", async () => {
  const fleet = await startRolling({ size: 1, offers: 0 });
  const searches = () => fleet.vast.calls.filter(({ operation }) => operation === "search").length;
  const before = searches();
  await fleet.order("rollout");
  await fleet.turns(3);
  expect([(await fleet.rollout()).reason, searches() - before]).toEqual([expect.stringContaining("No offer"), 2]);
  fleet.vast.addOffer({ gpu_name: "RTX 5090" });
  expect(await fleet.settle()).toMatchObject({ state: "done", comparison: null });
});

test("pinned and stopped workers stay, and a replacement has the old worker's own limits and disk", async () => {
  const fleet = await startRolling({ size: 2, edit: {} });
  const [pinned, stopped] = fleet.old;
  await fleet.run({ rate: 100, deploy: { diskGb: 77, limits: { maxHours: 5 } } });
  await fleet.order("save", { image: NEW });
  await fleet.api.mutate("instances.pin", { id: pinned.id });
  await fleet.api.mutate("instances.stop", { id: stopped.id });
  await fleet.order("rollout");

  expect(await fleet.settle()).toMatchObject({
    state: "done",
    leftAlone: 2,
    reason: expect.stringContaining("1 and 2"),
  });
  expect(fleet.images()).toEqual([OLD, OLD, NEW]);
  expect(await fleet.instance(4)).toMatchObject({ diskGb: 77, limits: { maxHours: 5 } });
});

test("a pause sees the worker on trial through, and begins no other", async () => {
  const fleet = await startRolling({ size: 2 });
  await fleet.order("rollout");
  await fleet.turn({ boot: fleet.tick });
  await fleet.order("pauseRollout");
  await fleet.turns(5);
  expect(fleet.images()).toEqual([OLD, NEW]);
  await fleet.order("resumeRollout");
  expect(await fleet.settle()).toMatchObject({ state: "done", passed: 2 });
  await expect(fleet.order("pauseRollout")).rejects.toThrow("has no rollout under way");
});

test.each([
  ["a cancel", (fleet) => fleet.order("cancelRollout")],
  ["a further edit", (fleet) => fleet.order("save", { image: "example/render:3" })],
  ["a rollback", (fleet) => fleet.order("rollout", { revision: 1 })],
  ["a pin", (fleet) => fleet.api.mutate("instances.pin", { id: fleet.old[0].id })],
])("%s leaves no replacement billing", async (_, interrupt) => {
  const fleet = await startRolling({ size: 1 });
  await fleet.order("rollout");
  await fleet.turn({ boot: fleet.tick });
  expect(fleet.images()).toEqual([OLD, NEW]);
  await interrupt(fleet);
  await fleet.turns(2);
  expect([fleet.images(), await failuresOnRecord(fleet)]).toEqual([[OLD], []]);
});

test("an old worker is not drained for a replacement that died while the manager was down", async () => {
  const fleet = await startRolling({ size: 1 });
  await fleet.order("rollout");
  await fleet.turn();
  await fleet.runJob("rollouts");
  await fleet.restart(() => {
    fleet.vast.exit(fleet.vast.rentals().at(-1).id);
    fleet.clock.advance(3_600_000);
  });
  await fleet.runJob("rollouts");
  await fleet.tick();
  await fleet.runJob("rollouts");
  expect(await fleet.instance(fleet.old[0].id)).toMatchObject({ state: "running" });
});

test("an unknown revision, and one chosen before someone else's save, are refused", async () => {
  const fleet = await startRolling({ size: 1 });
  await expect(fleet.order("rollout", { revision: 9 })).rejects.toThrow(`${WORKLOAD} has no revision 9`);
  await fleet.order("save", { image: "example/render:3" });
  await expect(fleet.order("rollout", { revision: 2, ifVersion: 2 })).rejects.toThrow("meanwhile");
  expect(await fleet.rollout()).toBeUndefined();
});
