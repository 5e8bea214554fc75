import { expect, test } from "vitest";
import { callsTo, destroys, order, quickFleet, spend, stateOf } from "./support";

const ACCEPTED_BUT_LOST = { operation: "setState", reply: { status: 200, body: { success: true } } };
const sent = (fleet) => callsTo(fleet, "setState").map((call) => call.body.state);

/** $0.30/h for its GPU and $0.05/h for its disk. */
async function slowToStop() {
  const fleet = await quickFleet({ simulator: { quirks: { stopSeconds: 55 }, bootSeconds: 20 } });
  const worker = await fleet.run({ offer: { dph_base: 0.3, storage_cost: 0.18 }, deploy: { diskGb: 200 } });
  fleet.vast.fastForward(worker.vastId);
  return { fleet, worker, rental: fleet.vast.rental(worker.vastId) };
}

test("a stop that takes its minute is sent once, raises no doubt, and bills until it shows", async () => {
  const { fleet, worker, rental } = await slowToStop();
  await order(fleet, "stop", worker);
  await fleet.tick();

  await fleet.pass(50);
  expect([rental.status, (await fleet.instance(worker.id)).warning]).toEqual(["running", null]);
  expect(await spend(fleet)).toBeCloseTo(0.35);
  await fleet.pass(60);

  expect(sent(fleet)).toEqual(["stopped"]);
  expect(await spend(fleet)).toBeCloseTo(0.05);
});

test("a stop that has not shown after 90 s is sent again", async () => {
  const { fleet, worker, rental } = await slowToStop();
  fleet.vast.faults.add(ACCEPTED_BUT_LOST);
  await order(fleet, "stop", worker);
  await fleet.tick();

  await fleet.pass(89);
  expect(sent(fleet)).toEqual(["stopped"]);
  await fleet.pass(100);

  expect([sent(fleet), rental.status]).toEqual([["stopped", "stopped"], "exited"]);
});

test.each([
  ["before the stop is sent", () => {}],
  ["while the stop is under way", (fleet) => fleet.tick()],
])("a start ordered %s waits for it to show, across a restart, and ends running", async (_, between) => {
  const { fleet, worker, rental } = await slowToStop();
  await order(fleet, "stop", worker);
  await between(fleet);
  await order(fleet, "start", worker);
  await fleet.tick();

  // The worker script registers whenever it is told that its instance is loading.
  expect(await worker.report("register", { bootId: "first" })).toMatchObject({ state: "loading" });
  await fleet.restart();
  await fleet.pass(50);
  expect(sent(fleet)).toEqual(["stopped"]);

  await fleet.pass(40);
  await worker.report("register", { bootId: "second" });
  await worker.report("running");
  await fleet.pass(60);

  expect(sent(fleet)).toEqual(["stopped", "running"]);
  expect(rental).toMatchObject({ status: "running", boots: 2 });
  expect([await stateOf(fleet, worker), destroys(fleet)]).toEqual(["running", []]);
});

test("a start that waits on a lost stop has the stop repeated", async () => {
  const { fleet, worker, rental } = await slowToStop();
  fleet.vast.faults.add(ACCEPTED_BUT_LOST);
  await order(fleet, "stop", worker);
  await fleet.tick();
  await order(fleet, "start", worker);

  await fleet.pass(180);

  expect(sent(fleet)).toEqual(["stopped", "stopped", "running"]);
  expect(rental).toMatchObject({ status: "running", boots: 2 });
});

test("a stop cancels a start that is still waiting", async () => {
  const { fleet, worker, rental } = await slowToStop();
  for (const verb of ["stop", "start", "stop"]) {
    await order(fleet, verb, worker);
    await fleet.tick();
  }

  await fleet.pass(100);

  expect([await stateOf(fleet, worker), rental.status]).toEqual(["stopped", "exited"]);
  expect(sent(fleet)).not.toContain("running");
});
