import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { MINUTE } from "../../../server/lib/clock";
import { ERROR_REPLIES } from "../../../server/simulator";
import { instances } from "../../../server/store/schema";
import { all, callsTo, failAlways, order, PAST_GRACE, quickFleet, spend, stateOf, unmanaged } from "./support";

const writes = (fleet) => callsTo(fleet, "destroy", "bulkDestroy", "setState", "label");
const adopt = (fleet, { id }) => fleet.api.mutate("instances.adopt", { vastId: id });
const anotherManagers = () => ({ label: `vm-0123abcd-${randomUUID()}` });
const rentedAgo = (fleet, minutes) => ({ start_date: (fleet.clock.now() - minutes * MINUTE) / 1000 });

/** As after a restore from a backup that predates the deploy. */
async function loseRows(fleet) {
  await fleet.services.db.delete(instances);
  await fleet.restart();
  await fleet.tick();
}

test("other rentals are shown with their cost, never touched, and dropped when they end", async () => {
  const fleet = await quickFleet();
  const old = rentedAgo(fleet, 60);
  const rentals = [
    { dph_total: 0.5, label: "my notebook", machine_id: 7 },
    { dph_total: 0.7, ...anotherManagers() },
    { actual_status: "exited", disk_space: 200, storage_cost: 0.18 },
    { actual_status: "loading", status_msg: "Error response from daemon: manifest unknown" },
  ].map((fields) => fleet.vast.addRental({ ...old, ...fields }));

  await fleet.api.mutate("hosts.ban", { machineId: 7 });
  await fleet.pass(PAST_GRACE);

  expect(await unmanaged(fleet)).toMatchObject([
    { billedDph: expect.closeTo(0.5), label: "my notebook", labelledBy: null },
    { billedDph: expect.closeTo(0.7), labelledBy: "another manager" },
    { billedDph: expect.closeTo(0.05) },
    { vastStatus: "loading" },
  ]);
  expect([await fleet.states(), await spend(fleet), writes(fleet)]).toEqual([[], 0, []]);

  fleet.vast.vanish(rentals[0].id);
  await fleet.tick();
  expect(await unmanaged(fleet)).toHaveLength(3);
});

test("a rental that copies the label of one of ours stays a stranger", async () => {
  const fleet = await quickFleet();
  const worker = await fleet.run();
  const copy = fleet.vast.addRental({ label: fleet.vast.rental(worker.vastId).label });

  await fleet.tick();
  await order(fleet, "kill", worker);
  await fleet.pass(PAST_GRACE);

  expect(fleet.vast.rentals()).toEqual([copy]);
});

describe("adopting", () => {
  test("gives a running instance that owes no reports, over any cap and despite a ban", async () => {
    const fleet = await quickFleet({ settings: { maxDph: 0, maxInstances: 0 } });
    const rental = fleet.vast.addRental({ machine_id: 7, dph_total: 0.5 });
    await fleet.api.mutate("hosts.ban", { machineId: 7 });
    await fleet.pass(20);

    const [first, second] = await Promise.all([adopt(fleet, rental), adopt(fleet, rental)]);
    await fleet.pass(PAST_GRACE);

    expect(second).toEqual(first);
    expect(await fleet.instance(first.id)).toMatchObject({ state: "running", vastId: rental.id, warning: null });
    expect(await spend(fleet)).toBeCloseTo(0.5);
    expect(await unmanaged(fleet)).toEqual([]);
  });

  test.each([{ actual_status: "exited" }, { actual_status: null, intended_status: "stopped" }])(
    "one with %j keeps it as stopped, and it can be started",
    async (statuses) => {
      const fleet = await quickFleet();
      const rental = fleet.vast.addRental(statuses);
      await fleet.tick();

      const adopted = await adopt(fleet, rental);
      await fleet.pass(PAST_GRACE);
      expect([await stateOf(fleet, adopted), writes(fleet)]).toEqual(["stopped", []]);

      await order(fleet, "start", adopted);
      await fleet.tick();
      expect(await stateOf(fleet, adopted)).toBe("running");
    },
  );

  test("as disposable puts it under the monitor's care", async () => {
    const fleet = await quickFleet();
    const rental = fleet.vast.addRental();
    await fleet.tick();
    await fleet.api.mutate("instances.adopt", { vastId: rental.id, disposable: true });

    fleet.vast.exit(rental.id);
    await fleet.pass(PAST_GRACE);

    expect(fleet.vast.rentals()).toEqual([]);
    await expect(adopt(fleet, rental)).rejects.toMatchObject({ code: "CONFLICT" });
    await expect(adopt(fleet, { id: 404 })).rejects.toMatchObject({ code: "NOT_FOUND" });
  });
});

test("a rental with our label and no row is flagged, and its worker reports again once it is adopted", async () => {
  const fleet = await quickFleet();
  const worker = await fleet.run();

  await loseRows(fleet);

  expect(await unmanaged(fleet)).toMatchObject([{ vastId: worker.vastId, labelledBy: "ours", reapableAt: null }]);
  expect(await fleet.conditions()).toEqual(["orphaned"]);
  await adopt(fleet, { id: worker.vastId });
  await fleet.tick();
  expect(await worker.report("heartbeat")).toMatchObject({ state: "running" });
  expect(await fleet.conditions()).toEqual([]);
});

describe("reapUnregistered", () => {
  const settings = { reapUnregistered: true };

  test("destroys a stranger at 15 minutes, as it said it would", async () => {
    const fleet = await quickFleet({ settings });
    const rental = fleet.vast.addRental(rentedAgo(fleet, 13));
    const dueAt = new Date(fleet.clock.now().getTime() + 2 * MINUTE).toISOString();

    await fleet.pass(100);
    expect(await unmanaged(fleet)).toMatchObject([{ reapableAt: dueAt }]);
    await fleet.pass(20);

    expect(fleet.vast.rentals()).toEqual([]);
    expect(await fleet.instance(1)).toMatchObject({ vastId: rental.id, killCode: "reaped", teardown: "confirmed" });
  });

  test("spares what any manager rented, and what was adopted", async () => {
    const fleet = await quickFleet({ settings });
    const old = rentedAgo(fleet, 60);
    const orphan = await fleet.run();
    await loseRows(fleet);
    const unlabelled = await fleet.run();
    fleet.vast.patch(orphan.vastId, old);
    fleet.vast.patch(unlabelled.vastId, { ...old, label: null });
    fleet.vast.addRental({ ...old, ...anotherManagers() });
    const wanted = fleet.vast.addRental(old);
    await fleet.tick();

    await adopt(fleet, wanted);
    await fleet.pass(PAST_GRACE);

    expect(await fleet.states()).toEqual(all(2, "running"));
    expect(writes(fleet)).toEqual([]);
  });

  test("does nothing while the list cannot be read", async () => {
    const fleet = await quickFleet({ settings });
    fleet.vast.addRental(rentedAgo(fleet, 60));
    await fleet.tick();

    failAlways(fleet, "list", ERROR_REPLIES.badGateway);
    await fleet.pass(PAST_GRACE);

    expect(writes(fleet)).toEqual([]);
  });
});

test("a rental that Vast lists with no price costs an unknown amount, not nothing", async () => {
  const fleet = await quickFleet();
  fleet.vast.addRental({ dph_total: null });

  await fleet.tick();

  expect((await fleet.status()).unmanaged).toMatchObject([{ billedDph: null }]);
});
