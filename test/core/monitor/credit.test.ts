import { expect, test } from "vitest";
import { ERROR_REPLIES } from "../../../server/simulator";
import {
  all,
  bannedMachines,
  callsTo,
  destroys,
  failAlways,
  order,
  PAST_GRACE,
  quickFleet,
  stateOf,
} from "../fleet/support";

const NO_CREDIT = { code: "PRECONDITION_FAILED", message: expect.stringContaining("no credit") };
const userWith = (credit) => ({ status: 200, body: { credit, balance: 0 } });

test("spent credit gives one alert and stopped instances, which can be started after a top-up", async () => {
  const fleet = await quickFleet({ workload: { deadlines: { loading: 30, running: 30 } } });
  const workers = [...(await fleet.runMany(3)), await fleet.rent(), await fleet.run({ deploy: { bid: 0.3 } })];
  await workers[0].report("heartbeat");

  fleet.vast.setCredit(0);
  await fleet.pass(PAST_GRACE);

  expect(await fleet.states()).toEqual(all(5, "stopped"));
  expect(await fleet.events({ types: ["condition"] })).toMatchObject([{ kind: "credit_spent", status: "raised" }]);
  expect([destroys(fleet), await bannedMachines(fleet)]).toEqual([[], []]);
  await expect(fleet.request()).rejects.toMatchObject(NO_CREDIT);
  await expect(order(fleet, "start", workers[0])).rejects.toMatchObject(NO_CREDIT);

  fleet.vast.setCredit(1_000);
  await order(fleet, "start", workers[0]);
  await fleet.pass(20);

  expect(fleet.vast.rental(workers[0].vastId).status).toBe("running");
  expect([await fleet.states(), await fleet.conditions()]).toEqual([["loading", ...all(4, "stopped")], []]);
});

test("a deploy that was waiting when the credit ran out is not sent", async () => {
  const fleet = await quickFleet();
  fleet.vast.setCredit(0);
  const id = await fleet.request();
  fleet.clock.advance(30_000);

  await fleet.monitor.tick();
  await fleet.monitor.act();

  expect((await fleet.instance(id)).killReason).toMatch(/no credit left/);
  expect(callsTo(fleet, "create")).toEqual([]);
});

test("an instance that was being started is stopped too", async () => {
  const fleet = await quickFleet();
  const worker = await fleet.run();
  for (const verb of ["stop", "start"]) {
    await order(fleet, verb, worker);
    await fleet.pass(20);
  }

  fleet.vast.setCredit(0);
  await fleet.pass(20);

  expect(await stateOf(fleet, worker)).toBe("stopped");
});

test("a stop for lack of credit is recognized when the top-up comes before the stop is seen", async () => {
  const fleet = await quickFleet();
  const worker = await fleet.run();
  fleet.vast.faults.add({ operation: "user", reply: userWith(0) });
  await fleet.pass(40);
  expect(await fleet.conditions()).toEqual(["credit_spent"]);

  fleet.vast.setCredit(0);
  fleet.vast.setCredit(1_000);
  await fleet.pass(PAST_GRACE);

  expect(await stateOf(fleet, worker)).toBe("stopped");
});

test("an exit after a top-up is an exit", async () => {
  const fleet = await quickFleet();
  const worker = await fleet.run();
  fleet.vast.faults.add({ operation: "user", reply: userWith(0) });
  await fleet.pass(40);

  fleet.vast.exit(worker.vastId);
  await fleet.pass(PAST_GRACE);

  expect((await fleet.instance(worker.id)).killCode).toBe("exited");
});

test("instances that Vast restarts by itself after a top-up are stopped again", async () => {
  const fleet = await quickFleet({ simulator: { quirks: { restartAfterTopUp: true } } });
  const worker = await fleet.run();
  fleet.vast.setCredit(0);
  await fleet.pass(20);

  fleet.vast.setCredit(1_000);
  await fleet.pass(40);

  expect([await stateOf(fleet, worker), fleet.vast.rental(worker.vastId).status]).toEqual(["stopped", "exited"]);
});

test("no exit is judged while the credit cannot be read, and the operator is told why", async () => {
  const fleet = await quickFleet();
  const worker = await fleet.run();
  const mend = failAlways(fleet, "user", ERROR_REPLIES.missingScope403);

  fleet.vast.exit(worker.vastId);
  await fleet.pass(PAST_GRACE);
  expect([await stateOf(fleet, worker), await fleet.conditions()]).toEqual(["running", ["credit_unknown"]]);
  mend();
  await fleet.pass(20);

  expect([await stateOf(fleet, worker), await fleet.conditions()]).toEqual(["killed", []]);
});

test.each([
  [11, ["low_credit"]],
  [13, []],
])("%i hours of credit for the whole account raise %j", async (credit, conditions) => {
  const fleet = await quickFleet();
  await fleet.run({ offer: { dph_total: 0.5 } });
  fleet.vast.addRental({ dph_total: 0.5 });

  fleet.vast.setCredit(credit);
  await fleet.pass(40);

  expect(await fleet.conditions()).toEqual(conditions);
});

test("a healthy fleet's credit is not read on every tick", async () => {
  const fleet = await quickFleet();

  for (const _ of all(5)) await fleet.pass(5);

  expect(callsTo(fleet, "user")).toHaveLength(1);
});
