import { sql } from "drizzle-orm";
import { describe, expect, test } from "vitest";
import { ERROR_REPLIES } from "../../../server/simulator";
import {
  adoptMany,
  all,
  callsTo,
  deployAutomatically,
  destroys,
  failAlways,
  GRACE,
  holdCall,
  PAST_GRACE,
  quickFleet,
  stateOf,
  unmanaged,
} from "../fleet/support";

const isProbe = (call) => "select_filters" in call.query;
const isLaterPage = (call) => "after_token" in call.query && !isProbe(call);
const EMPTY_LIST = { status: 200, body: { success: true, instances: [], next_token: null } };
const inventoryOf = async (fleet) => (await fleet.status()).inventory;

/** Three pages, with an instance of ours at each end. */
async function largeAccount(options = {}) {
  const fleet = await quickFleet(options);
  const first = await fleet.run();
  for (let count = 0; count < 58; count++) fleet.vast.addRental();
  const last = await fleet.run();
  await fleet.tick();
  return { fleet, first, last };
}

test("a 410, an empty body and `success: false` leave the inventory unknown, with an alert", async () => {
  const fleet = await quickFleet({ settings: { graceSeconds: 1 } });
  await fleet.run();
  fleet.vast.addRental();
  await fleet.tick();
  const { sweptAt } = await inventoryOf(fleet);
  for (const name of ["deprecatedList", "emptyBody", "refusedWith200"]) {
    fleet.vast.faults.add({ operation: "list", reply: ERROR_REPLIES[name] });
  }

  await fleet.pass(20);
  expect(await fleet.conditions()).toEqual([]);
  await fleet.pass(40);

  expect(await inventoryOf(fleet)).toMatchObject({ known: false, sweptAt });
  expect([await fleet.states(), await fleet.conditions()]).toEqual([["running"], ["vast_unreachable"]]);
  expect(await unmanaged(fleet)).toHaveLength(1);
  await expect(deployAutomatically(fleet)).rejects.toThrow(/list of instances is unknown/);

  await fleet.pass(20);
  expect([(await inventoryOf(fleet)).known, await fleet.conditions()]).toEqual([true, []]);
  await expect(deployAutomatically(fleet)).resolves.toMatchObject({ state: "requested" });
});

test("no failed listing gives a verdict of absence", async () => {
  const fleet = await quickFleet({ settings: { graceSeconds: 1 } });
  const worker = await fleet.run();
  fleet.vast.vanish(worker.vastId);

  for (const [name, reply] of Object.entries({ ...ERROR_REPLIES, dropped: "drop" })) {
    const mend = failAlways(fleet, "list", reply);
    await fleet.pass(2);
    mend();
    expect(await fleet.instance(worker.id), name).toMatchObject({ state: "running", warning: null });
  }
});

test("a refused key is named at once, and the alert outlasts a restart", async () => {
  const fleet = await quickFleet();

  await fleet.restart(undefined, { VAST_API_KEY: "a-wrong-key" });
  await fleet.tick();
  await fleet.restart(undefined, { VAST_API_KEY: "a-wrong-key" });

  expect((await fleet.status()).conditions).toMatchObject([
    { kind: "key_refused", message: expect.stringContaining("VAST_API_KEY") },
  ]);
});

test("a list that is wrongly empty kills nothing", async () => {
  const fleet = await quickFleet();
  await fleet.runMany(2);

  failAlways(fleet, "list", EMPTY_LIST);
  await fleet.pass(2 * PAST_GRACE);

  expect([await fleet.states(), destroys(fleet)]).toEqual([all(2, "running"), []]);
});

test("a list that repeats a page for ever is unknown", async () => {
  const fleet = await quickFleet();

  failAlways(fleet, "list", { status: 200, body: { ...EMPTY_LIST.body, next_token: "again" } });
  await fleet.tick();

  expect(await inventoryOf(fleet)).toMatchObject({ known: false, error: expect.stringMatching(/repeats a page/) });
});

test("a list that cannot be saved is unknown too, with an alert", async () => {
  const fleet = await quickFleet();
  const { db } = fleet.services;
  fleet.vast.addRental();

  await db.execute(sql`alter table unmanaged add constraint unwritable check (false)`);
  await fleet.pass(60).finally(() => db.execute(sql`alter table unmanaged drop constraint unwritable`));

  expect((await fleet.status()).conditions).toMatchObject([
    { kind: "vast_unreachable", message: expect.stringContaining("could not be saved") },
  ]);
});

test("the inventory goes stale when the monitor stops looking", async () => {
  const fleet = await quickFleet();

  fleet.clock.advance(120_000);

  expect((await inventoryOf(fleet)).known).toBe(false);
});

describe("when the second of three pages", () => {
  test("keeps failing, nothing is judged absent, but what the first page shows still counts", async () => {
    const { fleet, first, last } = await largeAccount();
    failAlways(fleet, "list", ERROR_REPLIES.badGateway, { when: isLaterPage });

    fleet.vast.exit(first.vastId);
    fleet.vast.vanish(last.vastId);
    await fleet.pass(PAST_GRACE);

    expect(await fleet.states()).toEqual(["killed", "running"]);
    expect(await unmanaged(fleet)).toHaveLength(58);
    expect(await fleet.conditions()).toEqual(["vast_unreachable"]);
  });

  test("fails once, it is asked for again and the listing is whole", async () => {
    const { fleet } = await largeAccount();
    fleet.vast.faults.add({ operation: "list", reply: ERROR_REPLIES.badGateway, when: isLaterPage });

    await fleet.pass(20);

    expect((await inventoryOf(fleet)).known).toBe(true);
  });

  test("is on its way, a rental made meanwhile is not missing", async () => {
    const { fleet } = await largeAccount();
    const lastPage = holdCall(fleet, { operation: "list", when: isLaterPage, skip: 1, applied: true });
    const sweeping = fleet.monitor.tick();
    await expect.poll(() => callsTo(fleet, "list").some((call) => call.status === undefined)).toBe(true);

    const { id } = await fleet.rent();
    lastPage.release();
    await sweeping;

    expect(await fleet.instance(id)).toMatchObject({ state: "loading", warning: null });
  });
});

describe("the probe", () => {
  test("is not spent on an account of one page", async () => {
    const fleet = await quickFleet();
    await adoptMany(fleet, 2);

    await fleet.pass(40);

    expect(callsTo(fleet, "list").filter(isProbe)).toEqual([]);
  });

  test("shows an exit while the sweep is between pages", async () => {
    const { fleet, first } = await largeAccount();
    const secondPage = holdCall(fleet, { operation: "list", when: isLaterPage });
    const sweeping = fleet.monitor.tick();
    await secondPage.arrived();

    fleet.vast.exit(first.vastId);
    await expect
      .poll(async () => {
        await fleet.monitor.tick();
        return fleet.instance(first.id);
      })
      .toMatchObject({ vastStatus: "exited", warning: "It exited" });
    secondPage.release();
    await sweeping;
  });

  test("notices a recovery between two sweeps, so that the grace period starts over", async () => {
    const { fleet, first } = await largeAccount();
    fleet.vast.exit(first.vastId);
    await fleet.pass(20);
    const sweep = holdCall(fleet, { operation: "list", when: (call) => !isProbe(call) });
    const sweeping = fleet.monitor.tick();
    await sweep.arrived();

    fleet.vast.recover(first.vastId);
    fleet.clock.advance(20_000);
    await expect
      .poll(async () => {
        await fleet.monitor.tick();
        return (await fleet.instance(first.id)).warning;
      })
      .toBeNull();
    fleet.vast.exit(first.vastId);
    sweep.release();
    await sweeping;
    await fleet.pass(GRACE - 20);

    expect(await stateOf(fleet, first)).toBe("running");
  });

  test.each([
    ["fails", ERROR_REPLIES.ordinary],
    ["finds nothing", EMPTY_LIST],
  ])("that always %s changes no verdict of the sweep", async (_, reply) => {
    const { fleet, last } = await largeAccount();
    failAlways(fleet, "list", reply, { when: isProbe });

    fleet.vast.patch(last.vastId, { actual_status: "exited", intended_status: "stopped" });
    await fleet.pass(PAST_GRACE);

    expect([await fleet.states(), await fleet.conditions()]).toEqual([["running", "killed"], []]);
  });

  test("that cannot see an offline host leaves it to the sweep", async () => {
    const { fleet, last } = await largeAccount({ simulator: { quirks: { offlineInvisibleToFilter: true } } });

    fleet.vast.offline(last.vastId);
    await fleet.pass(PAST_GRACE);

    expect((await fleet.instance(last.id)).killCode).toBe("offline");
  });
});
