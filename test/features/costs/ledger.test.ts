import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../server/lib/clock";
import { ok } from "../../../server/simulator/model/replies";
import { admit } from "../../../server/store/instances/transition";
import { SYSTEM } from "../../../server/store/shapes/events";
import { DEFAULT_DEADLINES } from "../../../server/store/shapes/states";
import { DISK_DPH, OFFER, startBilledFleet } from "./support";

const near = (amounts, digits = 6) =>
  Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, expect.closeTo(amount, digits)]));

async function expectEstimateToMatch(fleet, { id, vastId }) {
  const { compute, disk } = fleet.billed(vastId);
  expect(await fleet.cost(id)).toMatchObject({ ...near({ compute, disk }), estimated: true });
}

describe("the estimate", () => {
  test("follows Vast's bill through loading, work, a stop, an outage and a kill", async () => {
    const fleet = await startBilledFleet({ settings: { graceSeconds: 86_400 }, simulator: { bootSeconds: 1_200 } });
    const worker = await fleet.rent(OFFER);
    const { id, vastId } = worker;
    await fleet.idle(900);
    expect(await fleet.cost(id)).toMatchObject(near({ compute: 0, disk: DISK_DPH / 4 }));

    fleet.vast.fastForward(vastId);
    await worker.report("register");
    await worker.report("paramsDone");
    await worker.report("benchDone", { rate: 50 });
    await worker.report("running");
    await fleet.idle(7_200);
    await expectEstimateToMatch(fleet, worker);

    fleet.vast.offline(vastId);
    await fleet.idle(3_600);
    fleet.vast.recover(vastId);
    await fleet.look();
    await expectEstimateToMatch(fleet, worker);

    await fleet.api.mutate("instances.stop", { id });
    await fleet.idle(3 * 3_600);
    await fleet.api.mutate("instances.kill", { id });
    await fleet.idle(3_600);
    await expectEstimateToMatch(fleet, worker);
    expect(await fleet.cost(id)).toMatchObject(
      near({ compute: 1.2, stoppedDisks: 0.3, workingHours: 2, estimatedUnits: 100 }),
    );
  });

  test("covers days of downtime, split at UTC midnight", async () => {
    const fleet = await startBilledFleet();
    const worker = await fleet.work();
    await fleet.restart(() => fleet.clock.advance(2 * DAY - 6 * HOUR));
    await fleet.book();
    await expectEstimateToMatch(fleet, worker);
    expect((await fleet.report({ days: 4 })).byDay).toMatchObject([
      { day: "2026-03-01", total: 0 },
      { day: "2026-03-02", ...near({ total: 12 * 0.7 }) },
      { day: "2026-03-03", ...near({ total: 24 * 0.7 }) },
      { day: "2026-03-04", ...near({ total: 6 * 0.7 }) },
    ]);
  });

  test("books no time twice when two leaders overlap, or the clock steps back", async () => {
    const fleet = await startBilledFleet();
    const worker = await fleet.work();
    fleet.clock.advance(HOUR);
    await Promise.all([fleet.book(), fleet.book(), fleet.book()]);
    fleet.clock.advance(-MINUTE);
    await fleet.book();
    fleet.clock.advance(MINUTE);
    await fleet.book();
    expect((await fleet.cost(worker.id)).total).toBeCloseTo(0.7, 6);
  });

  test("reaches every instance of a fleet too large for one pass", async () => {
    const fleet = await startBilledFleet();
    const adopted = { origin: "adopted", state: "running", vastStatus: "running", deadlines: DEFAULT_DEADLINES };
    for (let vastId = 1; vastId <= 260; vastId++) {
      await admit(fleet.services, SYSTEM, { ...adopted, vastId, dphTotal: 1, dphStorage: 0 }, "Adopted");
    }
    fleet.clock.advance(HOUR);
    await fleet.book();
    await fleet.book();
    expect((await fleet.report()).totals.total).toBeCloseTo(260, 6);
  });

  test("runs on while a teardown will not confirm", async () => {
    const fleet = await startBilledFleet();
    const worker = await fleet.work();
    const heal = fleet.vast.faults.add({ operation: "destroy", times: Infinity, reply: "drop" });
    await fleet.api.mutate("instances.kill", { id: worker.id });
    await fleet.idle(3_600);
    heal();
    await fleet.pass(20);
    await fleet.idle(3_600);
    await expectEstimateToMatch(fleet, worker);
    expect(await fleet.cost(worker.id)).toMatchObject({ units: 0, compute: expect.closeTo(0.6, 2) });
  });

  test("includes a rental that came and went between two passes", async () => {
    const fleet = await startBilledFleet();
    const worker = await fleet.run({ offer: OFFER });
    fleet.vast.fastForward(worker.vastId);
    fleet.clock.advance(9_000);
    await fleet.api.mutate("instances.kill", { id: worker.id });
    await fleet.idle(60);
    await expectEstimateToMatch(fleet, worker);
  });

  test("is nothing for a deploy that was never rented, and is refused for an unknown id", async () => {
    const fleet = await startBilledFleet();
    const id = await fleet.request(OFFER);
    await fleet.api.mutate("instances.kill", { id });
    await fleet.idle(60);
    expect(await fleet.cost(id)).toMatchObject({ total: 0, estimated: false });
    await expect(fleet.cost(999)).rejects.toMatchObject({ code: "NOT_FOUND" });
  });
});

describe("Vast's charges", () => {
  test("add bandwidth at once, and replace the estimate an hour after the end", async () => {
    const fleet = await startBilledFleet({ simulator: { quirks: { imageGb: 30 } } });
    const { id, vastId } = await fleet.work();
    await fleet.idle(3_600);
    await fleet.reconcile();
    expect(await fleet.cost(id)).toMatchObject({ ...near({ total: 1, bandwidth: 0.3 }), estimated: true });

    await fleet.restart(() => {
      fleet.clock.advance(HOUR);
      fleet.vast.vanish(vastId);
      fleet.clock.advance(4 * HOUR);
    });
    await fleet.pass(300);
    await fleet.book();
    await fleet.reconcile();
    expect((await fleet.cost(id)).total).toBeGreaterThan(4);

    await fleet.idle(3_600);
    await fleet.reconcile();
    expect(await fleet.cost(id)).toMatchObject({ ...near(fleet.billed(vastId), 2), unsettled: 0, estimated: false });
    expect((await fleet.cost(id)).total).toBeCloseTo(1.7, 6);
  });

  test("are not counted twice when a new leader reads them before it has booked the downtime", async () => {
    const fleet = await startBilledFleet();
    const { id, vastId } = await fleet.work();
    await fleet.restart(() => fleet.clock.advance(5 * DAY));
    await fleet.reconcile();
    await fleet.book();
    await fleet.reconcile();
    expect(await fleet.cost(id)).toMatchObject(near({ ...fleet.billed(vastId), unsettled: 12 * 0.7 }, 2));

    const before = fleet.vast.calls.length;
    await fleet.reconcile();
    expect(fleet.vast.calls.length - before, "only today and the two days before are still read").toBe(3);
  });

  test("that cannot be read leave the estimate, and say why", async () => {
    const fleet = await startBilledFleet();
    const worker = await fleet.work();
    await fleet.idle(3_600);
    fleet.vast.faults.add({
      operation: "charges",
      reply: { status: 401, body: { success: false, error: "auth_error" } },
    });
    await fleet.reconcile();
    await expectEstimateToMatch(fleet, worker);
    const outcome = async () => (await fleet.api.query("costs.outlook")).reconciliation;
    expect(await outcome()).toEqual({ at: null, error: expect.stringContaining("billing_read") });
    await fleet.reconcile();
    expect(await outcome()).toEqual({ at: fleet.clock.now().toISOString(), error: null });
  });

  test("are read across pages, past odd rows, foreign rentals and rows that span other days", async () => {
    const fleet = await startBilledFleet();
    const [first, second] = [await fleet.work(), await fleet.work()];
    await fleet.idle(3_600);
    const start = Date.parse("2026-03-02") / 1000;
    const page = (results, next_token = null) =>
      fleet.vast.faults.add({ operation: "charges", reply: ok({ results, next_token }) });
    page([null, { source: `instance-${first.vastId}`, amount: null }, { source: "instance-7", amount: 50 }], "more");
    page([
      { source: `instance-${first.vastId}`, amount: "2.1", start, items: [{ type: "disk", amount: 0.1 }] },
      { source: `instance-${second.vastId}`, amount: 90, start: start - 86_400 },
    ]);
    await fleet.reconcile();
    expect((await fleet.report()).costliest).toMatchObject([
      { id: first.id, ...near({ total: 2.1 }) },
      { id: second.id, ...near({ total: 0.7 }) },
    ]);
  });
});

test("totals survive the pruning of their instance", async () => {
  const fleet = await startBilledFleet({ settings: { retentionDays: 1 } });
  const { id } = await fleet.work();
  await fleet.idle(3_600);
  await fleet.api.mutate("instances.kill", { id });
  await fleet.idle(2 * 86_400);
  await fleet.runJob("prune");
  await expect(fleet.instance(id)).rejects.toMatchObject({ code: "NOT_FOUND" });
  await fleet.reconcile();
  expect(await fleet.cost(id)).toMatchObject({
    ...near(fleet.billed(fleet.vast.history()[0].id), 2),
    estimated: false,
  });
  expect((await fleet.report()).costliest).toMatchObject([
    { id, state: null, workload: "render", gpuName: "RTX 4090" },
  ]);
});
