import { expect, test } from "vitest";
import { orderKill } from "../../../server/core/fleet/kill";
import { HOUR } from "../../../server/lib/clock";
import { startAutopilot } from "../../features/autopilot/scaler/support";
import { WORKLOAD } from "../../support/fleet";
import { callsTo, conditionOf, GRACE, order, PAST_GRACE, saveWorkload, spend, stateOf, unmanaged } from "./support";

const writes = (fleet) => callsTo(fleet, "destroy", "bulkDestroy", "setState");

async function adoptedFleet(options = {}) {
  const fleet = await startAutopilot({ offers: 0, settings: { graceSeconds: GRACE }, ...options });
  const vastId = fleet.vast.addRental({ dph_total: 0.5, start_date: 1 }).id;
  await fleet.tick();
  const adopt = () => fleet.api.mutate("instances.adopt", { vastId, workload: WORKLOAD });
  return { fleet, vastId, adopt, ...(await adopt()) };
}

test("it follows a stop and a start made in Vast's console", async () => {
  const { fleet, id, vastId } = await adoptedFleet();
  fleet.vast.outbid(vastId);
  await fleet.pass(PAST_GRACE);
  expect(await stateOf(fleet, { id })).toBe("stopped");

  fleet.vast.resume(vastId);
  await fleet.pass(PAST_GRACE);
  expect([await stateOf(fleet, { id }), writes(fleet), await fleet.conditions()]).toEqual(["running", [], []]);
});

test("a stop ordered here is seen through, and a later start in the console stands", async () => {
  const { fleet, id, vastId } = await adoptedFleet();
  fleet.vast.faults.add({ operation: "setState", reply: { status: 200, body: { success: true } } });
  await order(fleet, "stop", { id });
  await fleet.pass(160);
  expect(await fleet.instance(id)).toMatchObject({ state: "stopped", vastStatus: "exited" });

  await fleet.restart(() => {
    fleet.clock.advance(HOUR);
    fleet.vast.resume(vastId);
  });
  await fleet.pass(40);
  expect(await fleet.instance(id)).toMatchObject({ state: "running", vastStatus: "running" });
});

test.each(["offline", "exit"])("after %s it is kept, with an alert, until an order", async (trouble) => {
  const { fleet, id, vastId } = await adoptedFleet();
  fleet.vast[trouble](vastId);
  await fleet.pass(2 * PAST_GRACE);
  expect([await stateOf(fleet, { id }), writes(fleet)]).toEqual(["running", []]);
  expect(await conditionOf(fleet, "adopted_trouble")).toMatchObject({ instanceId: id });

  await order(fleet, "kill", { id });
  await fleet.tick();
  expect([fleet.vast.rentals(), await fleet.conditions()]).toEqual([[], []]);
});

test("one that Vast loses and finds again is unmanaged, not destroyed", async () => {
  const { fleet, id, vastId } = await adoptedFleet({ simulator: { quirks: { showOmitsUnlisted: true } } });
  fleet.vast.hideFromList(vastId, 5);
  await fleet.pass(2 * PAST_GRACE);
  expect(await fleet.instance(id)).toMatchObject({ killCode: "disappeared", teardown: "confirmed" });
  expect([await unmanaged(fleet), writes(fleet)]).toMatchObject([[{ vastId }], []]);
});

test("the autopilot and the workload's limits leave it alone, but its own limit ends it", async () => {
  const { fleet, id } = await adoptedFleet({ workload: { limits: { maxHours: 0.001 } } });
  await fleet.configure({ mode: "auto", targetRate: 0 });
  await saveWorkload(fleet, { limits: { maxHours: 0.002 }, budget: 0.001 });
  await fleet.pass(PAST_GRACE, fleet.plan);
  await expect(orderKill(fleet.services, { kind: "agent" }, id)).rejects.toThrow(/adopted by hand/);
  expect(await fleet.instance(id)).toMatchObject({ state: "running", kept: true, limits: { maxHours: null } });

  await fleet.api.mutate("instances.setLimits", { id, limits: { maxHours: 0.001 } });
  await fleet.tick();
  expect([(await fleet.instance(id)).killCode, fleet.vast.rentals()]).toEqual(["time_limit", []]);
});

test("once let go it is unmanaged, is not reaped, and can be adopted again", async () => {
  const { fleet, id, vastId, adopt } = await adoptedFleet();
  await fleet.api.mutate("settings.update", { reapUnregistered: true });
  await Promise.all([order(fleet, "release", { id }), order(fleet, "release", { id })]);
  await fleet.pass(PAST_GRACE);

  expect(await fleet.instance(id)).toMatchObject({ state: "killed", killCode: "released" });
  expect([await spend(fleet), await unmanaged(fleet), writes(fleet)]).toMatchObject([
    0,
    [{ vastId, reapableAt: null }],
    [],
  ]);
  expect(await stateOf(fleet, await adopt())).toBe("running");
  await expect(order(fleet, "release", await fleet.rent())).rejects.toThrow(/not adopted/);
});

test("with reaping on, a rental that is due has a condition before it is destroyed", async () => {
  const fleet = await startAutopilot({ offers: 0, settings: { reapUnregistered: true } });
  const { id } = fleet.vast.addRental();
  await fleet.tick();
  expect((await conditionOf(fleet, "reap_due")).message).toContain(`instance ${id} will be destroyed`);
  await fleet.api.mutate("instances.adopt", { vastId: id });
  await fleet.tick();
  expect(await fleet.conditions()).toEqual([]);
});
