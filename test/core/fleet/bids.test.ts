import { expect, test } from "vitest";
import { all, bannedMachines, hostRecord, PAST_GRACE, quickFleet, stateOf } from "./support";

const bidding = (options = {}) => quickFleet({ workload: { bid: 0.25 }, ...options });
const failures = async (fleet) => (await hostRecord(fleet)).filter((result) => result.failure);

test("a rental pays the deploy's bid, else the workload's, and null rents on demand", async () => {
  const fleet = await bidding();

  for (const [bid, price, dph] of [
    [0.2, 0.2, 0.25],
    [undefined, 0.25, 0.3],
    [null, null, 0.35],
  ]) {
    const { id, vastId } = await fleet.rent({ dph_base: 0.3, storage_cost: 0.18 }, { bid, diskGb: 200 });

    expect(fleet.vast.rental(vastId).body.price).toBe(price);
    expect((await fleet.instance(id)).dphTotal).toBeCloseTo(dph);
  }
});

test("the cap sees the bid, not the floor", async () => {
  const fleet = await bidding({ settings: { maxDph: 0.2 } });

  await expect(fleet.request({ min_bid: 0.1 })).rejects.toMatchObject({ code: "PRECONDITION_FAILED" });
});

test("being outbid is its own reason: no hold, no pause, no blame, and nothing left to resume", async () => {
  const fleet = await bidding();
  const workers = [await fleet.run(), await fleet.run(), await fleet.rent(), await fleet.rent(), await fleet.rent()];
  fleet.clock.advance(1);

  for (const { vastId } of workers) fleet.vast.outbid(vastId);
  await fleet.pass(PAST_GRACE);

  expect((await fleet.api.query("instances.list")).instances).toMatchObject(all(5, { killCode: "outbid" }));
  expect(fleet.vast.rentals()).toEqual([]);
  expect([await fleet.conditions(), await bannedMachines(fleet), await failures(fleet)]).toEqual([[], [], []]);
});

test("an interruptible rental that crashes was not outbid", async () => {
  const fleet = await bidding();
  const worker = await fleet.run();

  fleet.vast.exit(worker.vastId);
  await fleet.pass(PAST_GRACE);

  expect((await fleet.instance(worker.id)).killCode).toBe("exited");
});

test("one that keeps resuming in time is kept, and is no crash loop", async () => {
  const fleet = await bidding();
  const worker = await fleet.run();

  for (let round = 0; round < 9; round++) {
    fleet.vast.outbid(worker.vastId);
    await fleet.pass(20);
    fleet.vast.resume(worker.vastId);
    await worker.report("register", { bootId: `boot ${round}` });
    await worker.report("running");
    await fleet.pass(20);
  }

  expect(await stateOf(fleet, worker)).toBe("running");
});
