import { describe, expect, test } from "vitest";
import { ERROR_REPLIES } from "../../../server/simulator";
import { adoptMany, all, callsTo, destroys, failAlways, order, quickFleet, spend } from "../fleet/support";

const ACCEPTED = { status: 200, body: { success: true } };
const teardownOf = async (fleet, { id }) => (await fleet.instance(id)).teardown;

async function killedWorker(options = {}) {
  const fleet = await quickFleet(options);
  const worker = await fleet.rent({ dph_total: 0.3 });
  await fleet.tick();
  await order(fleet, "kill", worker);
  return { fleet, worker };
}

test("no failed destroy ends a teardown", async () => {
  const { fleet, worker } = await killedWorker();
  const { noSuchInstance, notFound, logsWithoutUrl, ...failures } = ERROR_REPLIES;

  for (const [name, reply] of Object.entries({ ...failures, dropped: "drop" })) {
    fleet.vast.faults.add({ operation: "destroy", reply });
    fleet.clock.advance(10_000);
    await fleet.monitor.act();
    expect(await teardownOf(fleet, worker), name).toBe("pending");
  }
  await fleet.pass(20);

  expect(await fleet.instance(worker.id)).toMatchObject({ teardown: "confirmed", lastError: null });
  expect(fleet.vast.billingDph()).toBe(0);
});

test("while destroy and reads answer 401 it stays pending and counted, with an alert, across a restart", async () => {
  const { fleet, worker } = await killedWorker();
  const mend = failAlways(fleet, ["destroy", "show", "list"], ERROR_REPLIES.wrongKey401);
  await fleet.pass(100);
  expect([await teardownOf(fleet, worker), await spend(fleet)]).toEqual(["pending", 0.3]);
  expect((await fleet.conditions()).sort()).toEqual(["key_refused", "teardown_stuck"]);

  await fleet.restart(mend);
  await fleet.tick();

  expect([await teardownOf(fleet, worker), await spend(fleet), await fleet.conditions()]).toEqual(["confirmed", 0, []]);
});

test("retries start after 1 s, and are never more than 10 s apart", async () => {
  const { fleet } = await killedWorker();
  failAlways(fleet, "destroy", ERROR_REPLIES.badGateway);

  for (let second = 0; second < 40; second++) {
    await fleet.monitor.act();
    fleet.clock.advance(1_000);
  }

  const times = destroys(fleet).map((call) => (call.at - destroys(fleet)[0].at) / 1000);
  expect(times).toEqual([0, 1, 3, 7, 15, 23, 31, 39]);
});

test.each([
  ["is accepted but does nothing", { reply: ACCEPTED }],
  ["wrongly finds no such instance", { reply: ERROR_REPLIES.noSuchInstance }],
  ["hangs", { reply: "hang" }],
  ["works but loses its reply", { reply: "drop", applied: true }],
])("a destroy that %s is sent again", async (_, fault) => {
  const { fleet, worker } = await killedWorker();
  fleet.vast.faults.add({ operation: "destroy", ...fault });

  await fleet.tick();
  expect(await teardownOf(fleet, worker)).toBe("pending");
  await fleet.pass(20);

  expect([await teardownOf(fleet, worker), destroys(fleet).length, fleet.vast.rentals()]).toEqual(["confirmed", 2, []]);
});

test("a destroy that takes a while counts as spend until it is done", async () => {
  const { fleet } = await killedWorker({ simulator: { quirks: { destroySeconds: 30 } } });

  await fleet.tick();
  await fleet.pass(20);
  expect(await spend(fleet)).toBe(0.3);
  await fleet.pass(20);

  expect(await spend(fleet)).toBe(0);
});

test.each([
  [["show"], "confirmed"],
  [["list"], "confirmed"],
  [["show", "list"], "pending"],
])("with %j answering a bare 404, an accepted destroy is %s", async (reads, teardown) => {
  const { fleet, worker } = await killedWorker();
  failAlways(fleet, reads, ERROR_REPLIES.wrongMethod);

  await fleet.pass(80);

  expect(await teardownOf(fleet, worker)).toBe(teardown);
});

test.each([
  ["fails", ERROR_REPLIES.badGateway],
  ["does nothing", ACCEPTED],
])("absence from the list confirms nothing for a rental never listed, whose destroy %s", async (_, reply) => {
  const fleet = await quickFleet({ simulator: { quirks: { unlistedListings: 100 } } });
  const worker = await fleet.rent();
  failAlways(fleet, "destroy", reply);
  failAlways(fleet, "show", ERROR_REPLIES.badGateway);

  await order(fleet, "kill", worker);
  await fleet.pass(60);
  expect(await teardownOf(fleet, worker)).toBe("pending");
  fleet.vast.faults.clear();
  await fleet.pass(40);

  expect([await teardownOf(fleet, worker), fleet.vast.rentals()]).toEqual(["confirmed", []]);
});

test("a confirmed teardown reopens if the id shows up again", async () => {
  const { fleet, worker } = await killedWorker();
  await fleet.tick();

  fleet.vast.addRental({ id: worker.vastId });
  await fleet.pass(20);

  expect(fleet.vast.rentals()).toEqual([]);
  const events = await fleet.events({ types: ["teardown"] });
  expect(events.map((event) => event.status)).toEqual(["confirmed", "reopened", "confirmed"]);
});

describe("several teardowns at once", () => {
  async function killedMany(count, options = {}) {
    const fleet = await quickFleet(options);
    const [spared, ...doomed] = await adoptMany(fleet, count + 1);
    for (const instance of doomed) await order(fleet, "kill", instance);
    return { fleet, spared };
  }
  const teardowns = async (fleet) => (await fleet.api.query("instances.list")).instances.map((row) => row.teardown);

  test("go out in bulk, 64 at a time", async () => {
    const { fleet, spared } = await killedMany(83);

    await fleet.tick();

    // The last call is for those whose container logs were saved first.
    expect(destroys(fleet).map((call) => call.body.instance_ids.length)).toEqual([64, 3, 16]);
    expect(await teardowns(fleet)).toEqual([null, ...all(83, "confirmed")]);
    expect(fleet.vast.rentals()).toMatchObject([{ id: spared.vastId }]);
  });

  test("are each confirmed, since a bulk destroy may skip some", async () => {
    const { fleet } = await killedMany(4, { simulator: { quirks: { bulkDestroyPartial: true } } });

    await fleet.tick();
    expect(await teardowns(fleet)).toEqual([null, "confirmed", "pending", "confirmed", "pending"]);
    await fleet.pass(20);

    expect(await teardowns(fleet)).toEqual([null, ...all(4, "confirmed")]);
  });

  test("go out singly if the bulk call fails, and one that is stuck holds up no other", async () => {
    const { fleet, spared } = await killedMany(4);
    failAlways(fleet, "bulkDestroy", ERROR_REPLIES.wrongMethod);
    failAlways(fleet, "destroy", ERROR_REPLIES.badGateway, { when: (call) => call.id === spared.vastId + 1 });

    await fleet.pass(40);

    expect(await teardowns(fleet)).toEqual([null, "pending", ...all(3, "confirmed")]);
    expect(callsTo(fleet, "bulkDestroy")).toHaveLength(1);
  });
});
