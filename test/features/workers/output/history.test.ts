import { expect, test } from "vitest";
import { DAY, SECOND } from "../../../../server/lib/clock";
import { instanceSamples } from "../../../../server/store/schema";
import { startFleet } from "../../../support/fleet";

async function startSampling() {
  const fleet = await startFleet();
  const worker = await fleet.run({ rate: 60, offer: { dph_total: 0.4 } });
  await fleet.tick();
  async function sample(times) {
    for (let turn = 0; turn < times; turn++) {
      fleet.clock.advance(15 * SECOND);
      await fleet.runJob("sample history");
    }
  }
  return { fleet, worker, sample };
}

test("history has the fleet's rate and spend, and outlasts an instance", async () => {
  const { fleet, worker, sample } = await startSampling();
  const { gpuUtil, gpuTemp } = await fleet.instance(worker.id);
  await sample(2);
  await fleet.api.mutate("instances.kill", { id: worker.id });
  await fleet.tick();
  await sample(1);

  const working = { rate: 60, dphTotal: expect.closeTo(0.4), running: 1 };
  const { points } = await fleet.api.query("history.fleet", { hours: 1 });
  expect(points).toMatchObject([working, working, { rate: 0, dphTotal: 0, running: 0 }]);
  fleet.clock.advance(2 * DAY);
  expect((await fleet.api.query("history.instance", { id: worker.id, hours: 1 })).points).toMatchObject([
    { gpuUtil: expect.any(Number), gpuTemp },
    { gpuUtil, gpuTemp },
  ]);
});

test("history keeps each unit's rate apart", async () => {
  const { fleet, sample } = await startSampling();
  for (const [name, unit, rate] of [
    ["a", "proofs", 40],
    ["b", "frames", 900],
    ["c", "proofs", 5],
  ]) {
    await fleet.api.mutate("workloads.save", { name, image: "example/job:1", unit });
    await fleet.run({ rate, deploy: { workload: name } });
  }
  await sample(1);
  const { points } = await fleet.api.query("history.fleet", { hours: 1 });
  expect(points.at(-1).rates).toEqual({ units: 60, proofs: 45, frames: 900 });
});

test("history is bounded: older samples thin out to a coarser step", async () => {
  const { fleet, worker, sample } = await startSampling();
  await sample(480);
  const stored = await fleet.services.db.select().from(instanceSamples);
  expect(stored.filter(({ stepSeconds }) => stepSeconds === 15)).toHaveLength(240);
  const over = (hours) => fleet.api.query("history.instance", { id: worker.id, hours });
  expect(await over(1)).toMatchObject({ stepSeconds: 15, points: { length: 240 } });
  expect(await over(24)).toMatchObject({ stepSeconds: 300, points: { length: 25 } });
});
