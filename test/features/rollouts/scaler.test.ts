import { expect, test } from "vitest";
import { all } from "../../core/fleet/support";
import { NEW, OLD, startRolling } from "./support";

async function startScaling(options = {}, policy = {}) {
  const fleet = await startRolling(options);
  await fleet.configure({ mode: "auto", targetRate: 300, ...policy });
  return fleet;
}
const byScaler = async (fleet) =>
  (await fleet.events({ types: ["transition"] })).filter(({ actor }) => actor === "scaler");

test("the scaler neither cancels a replacement nor swaps a worker meanwhile", async () => {
  const fleet = await startScaling();
  await fleet.order("rollout", { surge: 2 });
  fleet.vast.addOffer({ gpu_name: "RTX 4090", dph_total: 0.29 });
  expect(await fleet.settle({ each: fleet.plan })).toMatchObject({ state: "done" });
  expect([fleet.images(), fleet.creates(), fleet.seen.fewestReady]).toEqual([all(3, NEW), 3, 3]);
  expect(await byScaler(fleet)).toEqual([]);
});

test("with slower replacements, the running rate never falls below the target", async () => {
  const fleet = await startScaling();
  await fleet.order("rollout");
  const rates = [];
  async function each() {
    await fleet.plan();
    await fleet.runJob("rollouts");
    rates.push((await fleet.instances("running")).reduce((sum, { benchRate }) => sum + benchRate, 0));
  }
  expect(await fleet.settle({ each, rate: 80 })).toMatchObject({ state: "done" });
  expect([Math.min(...rates) >= 300, fleet.images()]).toEqual([true, all(4, NEW)]);
});

test("until a canary has passed, even if the rollout is ended, the scaler rents the old revision", async () => {
  const fleet = await startScaling({ simulator: { quirks: { brokenImages: [NEW] } } });
  await fleet.order("rollout");
  expect(await fleet.settle({ each: fleet.plan, boot: fleet.tick })).toMatchObject({ state: "stopped" });
  await fleet.order("cancelRollout");
  await fleet.api.mutate("instances.kill", { id: fleet.old[0].id });
  await fleet.turns(3, { each: fleet.plan });
  expect(fleet.images()).toEqual(all(3, OLD));
  expect(await fleet.instances("running")).toMatchObject(all(3, { revision: 1, outdated: true }));
});

test("a fleet that shrinks meanwhile loses outdated workers first", async () => {
  const fleet = await startScaling();
  await fleet.order("rollout");
  await fleet.turnUntil(({ remaining }) => remaining < 3, { each: fleet.plan });
  await fleet.configure({ targetRate: 100 });
  await fleet.settle({ each: fleet.plan });
  expect([fleet.images(), fleet.creates()]).toEqual([[NEW], 1]);
});

test("the workload's own limit holds for a rollout too", async () => {
  const fleet = await startScaling({}, { maxInstances: 3 });
  await fleet.order("rollout");
  await fleet.turns(2, { each: fleet.plan });
  expect([(await fleet.rollout()).reason, fleet.creates()]).toEqual([
    expect.stringContaining("limit on instances, 3"),
    0,
  ]);
});
