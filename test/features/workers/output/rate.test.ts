import { expect, test } from "vitest";
import { MINUTE } from "../../../../server/lib/clock";
import { startFleet } from "../../../support/fleet";

/** A worker with a benchmark of 60/h. `work` has it count whole units at a rate, with a heartbeat each minute. */
async function startWorker() {
  const fleet = await startFleet();
  const worker = await fleet.run({ rate: 60 });
  const counter = { units: 0 };
  async function work(rate, minutes) {
    for (let minute = 0; minute < minutes; minute++) {
      fleet.clock.advance(MINUTE);
      counter.units += rate / 60;
      await worker.report("heartbeat", { completed: Math.floor(counter.units + 1e-9) });
    }
    return fleet.instance(worker.id);
  }
  const notes = async () => (await fleet.events()).filter(({ type }) => type === "note").map(({ reason }) => reason);
  return { fleet, worker, counter, work, notes };
}

test("the measured rate replaces the benchmark in the summary once it is known", async () => {
  const { fleet, work } = await startWorker();
  const summaryRate = async () => (await fleet.api.query("instances.summary")).rate;
  expect((await work(48, 3)).measuredRate).toBeNull();
  expect(await summaryRate()).toBe(60);
  await work(48, 18);
  expect(await summaryRate()).toBe(48);
});

test("a counter that restarts, or dips for one reading, does not move the rate", async () => {
  const { worker, counter, work } = await startWorker();
  await work(60, 25);
  counter.units = 0;
  expect((await work(60, 5)).measuredRate).toBe(60);
  await worker.report("heartbeat", { completed: 0 });
  expect(await work(60, 5)).toMatchObject({ measuredRate: 60, rateSuspect: false });
});

test("halved output is flagged once it lasts, and cleared when it recovers", async () => {
  const { work, notes } = await startWorker();
  await work(60, 25);
  await work(0, 5);
  expect((await work(60, 30)).degraded).toBe(false);
  expect(await notes()).toEqual([]);

  expect((await work(30, 15)).degraded).toBe(false);
  expect(await work(30, 20)).toMatchObject({ state: "running", degraded: true, measuredRate: 30 });
  expect((await work(60, 25)).degraded).toBe(false);
  expect(await notes()).toEqual([expect.stringMatching(/^Its output fell/), expect.stringMatching(/recovered/)]);
});

test("output far above the benchmark is flagged and not believed", async () => {
  const { fleet, work } = await startWorker();
  expect(await work(6_000, 5)).toMatchObject({ measuredRate: null, rateSuspect: true });
  expect((await fleet.api.query("instances.summary")).rate).toBe(60);
  expect(await work(60, 25)).toMatchObject({ measuredRate: 60, rateSuspect: false });
});

test.each([
  [0.45, 0.45],
  ["0.45", 0.45],
  [" 45 % ", 0.45],
  [45, 0.45],
  ["soon", null],
  [-1, null],
])("a heartbeat with progress %j counts, and gives %j", async (sent, progress) => {
  const fleet = await startFleet();
  const { id, report } = await fleet.rent();
  await report("register");
  await report("heartbeat", { progress: sent, completed: "many" });
  expect(await fleet.instance(id)).toMatchObject({ progress, lastHeartbeatAt: fleet.clock.now().toISOString() });
});
