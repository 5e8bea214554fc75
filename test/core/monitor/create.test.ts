import { describe, expect, test } from "vitest";
import { ERROR_REPLIES } from "../../../server/simulator";
import {
  bannedMachines,
  callsTo,
  failAlways,
  holdCall,
  order,
  PAST_GRACE,
  quickFleet,
  spend,
  unmanaged,
} from "../fleet/support";

const LOST = { operation: "create", reply: "drop", applied: true };

describe("a create with no clear answer", () => {
  test("is found by its label, and never sent twice", async () => {
    const fleet = await quickFleet();
    const { badGateway, unavailable, gatewayTimeout, emptyBody } = ERROR_REPLIES;
    const replies = [
      "drop",
      badGateway,
      unavailable,
      gatewayTimeout,
      emptyBody,
      { status: 200, body: { success: true } },
    ];
    for (const reply of replies) {
      fleet.vast.faults.add({ ...LOST, reply });
      await fleet.request();
    }

    await fleet.pass(PAST_GRACE);

    expect(callsTo(fleet, "create")).toHaveLength(replies.length);
    expect((await fleet.api.query("instances.list")).instances).toMatchObject(
      fleet.vast.history().map(({ id }) => ({ state: "loading", vastId: id, lastError: null })),
    );
  });

  test.each([
    ["after a restart", (fleet) => fleet.restart()],
    ["without its label", (fleet, rental) => fleet.vast.patch(rental.id, { label: null })],
    ["after its worker has called", (fleet, { env }) => fleet.as(env.VAST_MANAGER_TOKEN).mutate("instances.register")],
    ["beside a copy on another machine", (fleet, { label }) => fleet.vast.addRental({ id: 1, label })],
  ])("is found %s", async (_, meanwhile) => {
    const fleet = await quickFleet();
    fleet.vast.faults.add(LOST);
    const id = await fleet.request();
    await fleet.monitor.act();
    const [rental] = fleet.vast.rentals();

    await meanwhile(fleet, rental);
    await fleet.pass(PAST_GRACE);

    expect(await fleet.instance(id)).toMatchObject({ vastId: rental.id, killCode: null });
    expect(callsTo(fleet, "create")).toHaveLength(1);
  });

  test("counts as spend for the grace period, and is then written off", async () => {
    const fleet = await quickFleet();
    fleet.vast.faults.add({ ...LOST, applied: false });
    const id = await fleet.request({ dph_total: 0.3 });
    await fleet.tick();
    await fleet.pass(20);
    expect([await fleet.states(), await spend(fleet)]).toEqual([["requested"], 0.3]);

    await fleet.pass(20);

    expect(await fleet.instance(id)).toMatchObject({ killCode: "not_rented", teardown: "confirmed" });
    expect(callsTo(fleet, "create")).toHaveLength(1);
  });

  test("is not written off while the list cannot be read", async () => {
    const fleet = await quickFleet();
    fleet.vast.faults.add(LOST);
    failAlways(fleet, "list", ERROR_REPLIES.badGateway);
    await fleet.request();

    await fleet.pass(2 * PAST_GRACE);

    expect(await fleet.states()).toEqual(["requested"]);
  });

  test("is destroyed if it surfaces after it was written off", async () => {
    const fleet = await quickFleet({ simulator: { quirks: { unlistedListings: 4 } } });
    fleet.vast.faults.add(LOST);
    const id = await fleet.request();
    await fleet.pass(PAST_GRACE);
    expect([await fleet.states(), fleet.vast.rentals().length]).toEqual([["killed"], 1]);

    await fleet.pass(20);

    expect([fleet.vast.rentals(), await unmanaged(fleet)]).toEqual([[], []]);
    expect(await fleet.events({ instanceId: id, types: ["teardown"] })).toMatchObject([
      { status: "reopened" },
      { status: "confirmed" },
    ]);
  });
});

test.each([
  ["succeeds", {}],
  ["loses its reply", LOST],
  ["is refused", { reply: ERROR_REPLIES.offerTaken }],
  ["is throttled", { reply: ERROR_REPLIES.throttledText }],
  ["never arrives", { reply: "drop" }],
])("a kill during a create that %s leaves nothing billing", async (_, fault) => {
  const fleet = await quickFleet();
  const id = await fleet.request();
  const create = holdCall(fleet, { operation: "create", ...fault });
  const acting = fleet.monitor.act();
  await create.arrived();

  await order(fleet, "kill", { id });
  expect((await fleet.instance(id)).teardown).toBe("pending");
  create.release();
  await acting;
  await fleet.pass(PAST_GRACE);

  expect((await fleet.instance(id)).teardown).toBe("confirmed");
  expect([fleet.vast.rentals(), callsTo(fleet, "create").length]).toEqual([[], 1]);
});

test("a create that is still out is not written off", async () => {
  const fleet = await quickFleet();
  await fleet.request();
  const create = holdCall(fleet, { operation: "create" });
  const acting = fleet.monitor.act();
  await create.arrived();

  for (let ticks = 0; ticks < 4; ticks++) {
    fleet.clock.advance(20_000);
    await fleet.monitor.tick();
  }
  create.release();
  await acting;

  expect(await fleet.states()).toEqual(["loading"]);
});

test("a refused create ends at once with Vast's reason, is not repeated, and blames no host", async () => {
  const fleet = await quickFleet();
  const refusals = {
    offerGone400: /gone or taken/,
    offerGone404: /gone or taken/,
    offerTaken: /gone or taken/,
    tooLong: /len\(image\)/,
    insufficientCredit: /insufficient_credit/,
    spendRateLimit: /spend_rate_limit/,
    invalidPrice: /invalid_price/,
    noSshKeyForVm: /no_ssh_key_for_vm/,
    hostAccount: /its own machines/,
    wrongKey404: /Invalid user key/,
    refusedWith200: /could not be completed/,
    oldOrigin: /redirect/,
  };

  for (const [name, reason] of Object.entries(refusals)) {
    fleet.vast.faults.add({ operation: "create", reply: ERROR_REPLIES[name] });
    const id = await fleet.request();
    await fleet.monitor.act();
    expect(await fleet.instance(id)).toMatchObject({
      killReason: expect.stringMatching(reason),
      teardown: "confirmed",
    });
  }
  await fleet.pass(20);

  expect(callsTo(fleet, "create")).toHaveLength(Object.keys(refusals).length);
  expect([await bannedMachines(fleet), await spend(fleet)]).toEqual([[], 0]);
});

test("a create is sent again after each form of 429, and its worker's token works", async () => {
  const fleet = await quickFleet();
  const forms = Object.entries(ERROR_REPLIES).flatMap(([name, reply]) => (name.startsWith("throttled") ? reply : []));
  for (const reply of forms) fleet.vast.faults.add({ operation: "create", reply });
  const id = await fleet.request();

  await fleet.pass(120);

  const [rental, ...others] = fleet.vast.history();
  expect(others).toEqual([]);
  expect(await fleet.as(rental.env.VAST_MANAGER_TOKEN).mutate("instances.register")).toMatchObject({ id });
});

test("`success: false` with a contract is a rental, which is killed and destroyed at once", async () => {
  const fleet = await quickFleet({ simulator: { quirks: { createUnscheduled: true } } });
  const id = await fleet.request();

  await fleet.tick();

  const [rental] = fleet.vast.history();
  expect(await fleet.instance(id)).toMatchObject({ vastId: rental.id, killCode: "not_started", teardown: "confirmed" });
  expect(fleet.vast.billingDph()).toBe(0);
});

test.each([
  ["within the grace period, and so does show-one", 180, true],
  ["past the grace period", 1, false],
])("a new rental stays loading when three listings omit it %s", async (_, graceSeconds, showOmitsUnlisted) => {
  const quirks = { unlistedListings: 3, showOmitsUnlisted };
  const fleet = await quickFleet({ settings: { graceSeconds }, simulator: { quirks } });
  const { id } = await fleet.rent();

  await fleet.pass(80);

  expect(await fleet.instance(id)).toMatchObject({ state: "loading", vastStatus: "running", warning: null });
  expect(fleet.vast.history()).toHaveLength(1);
});
