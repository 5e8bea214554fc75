import { describe, expect, test } from "vitest";
import { HOUR } from "../../../server/lib/clock";
import { ADMIN_TOKEN, WORKLOAD } from "../../support/fleet";
import { OFFER, startBilledFleet } from "./support";

const about = (amount) => expect.closeTo(amount, 6);

test("the true cost per unit includes failed boots, failed benchmarks and stopped disks", async () => {
  const fleet = await startBilledFleet({
    simulator: { quirks: { logUploadTries: 0 } },
    workload: { minRate: 40, deadlines: { registered: 86_400 } },
  });
  await fleet.work({ rate: 50 });
  const parked = await fleet.work({ offer: { gpu_name: "RTX 5090" } });
  await fleet.api.mutate("instances.stop", { id: parked.id });
  const [slow, broken, cancelled] = [await fleet.rent(OFFER), await fleet.rent(OFFER), await fleet.rent(OFFER)];
  for (const worker of [slow, broken, cancelled]) {
    fleet.vast.fastForward(worker.vastId);
    await worker.report("register");
  }
  // Across midnight, so that the loss must reach back to the day before.
  await fleet.idle(13 * 3_600);
  await slow.report("paramsDone");
  await slow.report("benchDone", { rate: 5 });
  await fleet.api.mutate("instances.kill", { id: cancelled.id });
  await fleet.look();
  fleet.vast.exit(broken.vastId);
  await fleet.look();
  await fleet.pass(240);
  await fleet.book();

  const { totals, byGpu, byWorkload } = await fleet.report();
  expect(totals.failedBenchmarks).toBeCloseTo(13 * 0.7, 6);
  expect(totals.failedBoots).toBeCloseTo(13 * 0.7, 1);
  const hours = 13 + 240 / 3_600;
  expect(totals).toMatchObject({ stoppedDisks: about(hours * 0.1), estimatedUnits: about(hours * 50) });
  expect(byWorkload).toMatchObject([{ name: "render", costPerUnit: expect.closeTo((4 * 0.7 + 0.1) / 50, 3) }]);
  expect(byGpu).toMatchObject([{ name: "RTX 4090" }, { name: "RTX 5090", costPerUnit: null }]);
});

test("units of different workloads are never added together", async () => {
  const fleet = await startBilledFleet();
  await fleet.api.mutate("workloads.save", { name: "train", image: "example/train:1" });
  await fleet.work({ rate: 70 });
  await fleet.work({ rate: 7, deploy: { workload: "train" } });
  await fleet.idle(3_600);
  expect((await fleet.report()).byGpu).toMatchObject([{ total: about(1.4), units: null, costPerUnit: null }]);
  expect((await fleet.report({ workload: "train" })).byGpu).toMatchObject([{ costPerUnit: about(0.1) }]);
});

test("the hours of credit left count unmanaged rentals", async () => {
  const fleet = await startBilledFleet();
  await fleet.work();
  fleet.vast.addRental({ dph_total: 0.3 });
  fleet.vast.setCredit(41);
  await fleet.idle(3_600);
  expect(await fleet.api.query("costs.outlook")).toMatchObject({
    today: about(0.7),
    byMidnight: about(12 * 0.7),
    creditHours: expect.closeTo(40, 3),
  });
});

describe("the daily budget", () => {
  test("blocks rentals and starts once spent, kills nothing, and lifts at midnight UTC", async () => {
    const fleet = await startBilledFleet({ settings: { dailyBudget: 1 } });
    await fleet.work();
    await fleet.idle(3_600);
    const parked = await fleet.work();
    await fleet.api.mutate("instances.stop", { id: parked.id });
    expect(await fleet.conditions()).toEqual([]);

    await fleet.idle(3_600);
    const refusal = { code: "PRECONDITION_FAILED", message: expect.stringContaining("daily budget of $1.00") };
    await expect(fleet.request()).rejects.toMatchObject(refusal);
    await expect(fleet.api.mutate("instances.start", { id: parked.id })).rejects.toMatchObject(refusal);
    const review = { offerIds: [fleet.vast.addOffer().id], workload: WORKLOAD };
    expect(await fleet.api.query("offers.review", review)).toMatchObject({ overBudget: refusal.message });
    await fleet.tick();
    expect(await fleet.conditions()).toEqual(["cap_reached"]);
    expect(await fleet.states()).toEqual(["running", "stopped"]);

    fleet.clock.advance(10 * HOUR);
    await fleet.look();
    expect(await fleet.conditions()).toEqual([]);
    expect((await fleet.rent()).vastId).not.toBeNull();
  });

  test("drops a deploy that was waiting, and stops showing as soon as it is raised", async () => {
    const fleet = await startBilledFleet();
    const id = await fleet.request();
    await fleet.api.mutate("settings.update", { dailyBudget: 0 });
    await fleet.tick();
    expect(await fleet.instance(id)).toMatchObject({ state: "killed", vastId: null });
    expect(await fleet.conditions()).toEqual(["cap_reached"]);
    await fleet.api.mutate("settings.update", { dailyBudget: 5 });
    await fleet.tick();
    expect(await fleet.conditions()).toEqual([]);
  });
});

describe("the CSV export", () => {
  const download = (fleet, query = "", token = ADMIN_TOKEN) =>
    fetch(`${fleet.url}/api/costs.csv${query}`, { headers: { authorization: `Bearer ${token}` } });

  test("has a line for each instance and day, and keeps a host's text as text", async () => {
    const fleet = await startBilledFleet();
    const { id, vastId, machineId } = await fleet.work({ offer: { gpu_name: "=1+1;=2+2", num_gpus: 1 } });
    await fleet.idle(13 * 3_600);
    const reply = await download(fleet, "?days=7&workload=");
    expect(reply.headers.get("content-disposition")).toContain("costs-2026-02-25-to-2026-03-03.csv");
    const rental = `${id},${vastId},${machineId},render,"'=1+1;=2+2",1`;
    expect((await reply.text()).trim().split("\n").slice(1)).toEqual([
      `2026-03-02,${rental},8.4,7.2,1.2,0,0,12,0,,false,0,600`,
      `2026-03-03,${rental},0.7,0.6,0.1,0,0,1,0,,false,0,50`,
    ]);
  });

  test("is only a header when empty, needs a token, and names a bad parameter", async () => {
    const fleet = await startBilledFleet();
    expect(await (await download(fleet)).text()).toMatch(/^day,instance_id,.*,settled,idle_usd,estimated_units\n$/);
    expect((await download(fleet, "", "wrong")).status).toBe(401);
    for (const [query, cause] of [
      ["?days=367", "days: must be a whole number from 1 to 366"],
      ["?to=2026-02-30", "to: must be a date"],
      ["?form=2026-02-01", "form"],
    ]) {
      const reply = await download(fleet, query);
      expect([reply.status, await reply.text()]).toEqual([400, expect.stringContaining(cause)]);
    }
  });
});

test("units are as counted, through a dip, a glitch, a restart and a drain, and apart from estimates", async () => {
  const fleet = await startBilledFleet({ workload: { deadlines: { running: 86_400 } } });
  const [counting] = [await fleet.work(), await fleet.work()];
  await fleet.idle(3_600);
  const count = async (...readings) => {
    for (const completed of readings) await counting.report("heartbeat", { completed });
    await fleet.book();
  };
  await count(10, 20, 19, 19, 21, 0, 25);
  await counting.report("register", { bootId: "second" });
  await counting.report("running");
  await count(25, 30, 4);
  await fleet.api.mutate("instances.drain", { id: counting.id });
  await count(10);

  expect(await fleet.cost(counting.id)).toMatchObject({ units: 40, estimatedUnits: 0 });
  const { totals } = await fleet.report();
  expect(totals).toMatchObject({
    units: 40,
    estimatedUnits: expect.closeTo(50),
    costPerUnit: expect.closeTo(totals.total / 90, 6),
  });
});
