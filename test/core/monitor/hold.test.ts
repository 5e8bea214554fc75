import { describe, expect, test } from "vitest";
import { orderKill } from "../../../server/core/fleet/kill";
import { MINUTE } from "../../../server/lib/clock";
import { ERROR_REPLIES } from "../../../server/simulator";
import {
  adoptMany,
  all,
  deployAutomatically,
  destroys,
  failAlways,
  order,
  PAST_GRACE,
  quickFleet,
} from "../fleet/support";

const killed = async (fleet) => (await fleet.states()).filter((state) => state === "killed").length;
const holdEvents = async (fleet) =>
  (await fleet.events({ types: ["condition"] })).filter(({ kind }) => kind === "hold").map(({ status }) => status);
const release = (fleet) => fleet.api.mutate("fleet.releaseHold");

const TROUBLES = {
  exited: (fleet, { vastId }) => fleet.vast.exit(vastId),
  offline: (fleet, { vastId }) => fleet.vast.offline(vastId),
  missing: (fleet, { vastId }) => fleet.vast.vanish(vastId),
  silent: (_, worker) => worker.report("heartbeat"),
};

/** Four of five workers in trouble, and held. */
async function heldFleet(trouble = "exited") {
  const fleet = await quickFleet({ workload: { deadlines: { running: 60 } } });
  const [healthy, ...ailing] = await fleet.runMany(5, { offer: { dph_total: 0.5 } });
  await fleet.tick();
  for (const worker of ailing) await TROUBLES[trouble](fleet, worker);
  await fleet.pass(PAST_GRACE);
  return { fleet, healthy, ailing };
}

test.each([
  [3, 3, false],
  [4, 19, true],
  [4, 20, false],
  [5, 20, true],
])("%i exits in a fleet of %i: held is %s", async (exits, size, held) => {
  const fleet = await quickFleet();
  const instances = await adoptMany(fleet, size);

  for (const { vastId } of instances.slice(0, exits)) fleet.vast.exit(vastId);
  await fleet.pass(PAST_GRACE);

  expect([await killed(fleet), await fleet.conditions()]).toEqual(held ? [0, ["hold"]] : [exits, []]);
});

test.each(Object.keys(TROUBLES))("%s workers stay held across a restart, until a release", async (trouble) => {
  const { fleet } = await heldFleet(trouble);
  expect((await fleet.status()).conditions).toMatchObject([
    { kind: "hold", message: expect.stringMatching(/4 of 5 instances.*\$2.000\/h/) },
  ]);

  await fleet.restart(() => fleet.clock.advance(5 * MINUTE));
  await fleet.pass(PAST_GRACE);
  expect([await holdEvents(fleet), destroys(fleet)]).toEqual([["raised"], []]);

  expect(await release(fleet)).toEqual({ released: 4 });
  await fleet.restart();
  await fleet.pass(PAST_GRACE);

  expect(await fleet.states()).toEqual(["running", ...all(4, "killed")]);
  expect(await holdEvents(fleet)).toEqual(["raised", "cleared"]);
});

test("failures that come due one after another are held together", async () => {
  const fleet = await quickFleet();
  const instances = await adoptMany(fleet, 5);

  for (const { vastId } of instances) {
    fleet.vast.exit(vastId);
    await fleet.pass(10);
  }
  await fleet.pass(PAST_GRACE);

  expect(await killed(fleet)).toBe(0);
});

test("booting instances that go missing together are held, even if only some are confirmed missing", async () => {
  const fleet = await quickFleet();
  for (const _ of all(5)) await fleet.request();
  await fleet.tick();
  failAlways(fleet, "show", ERROR_REPLIES.badGateway, { skip: 2 });

  for (const { id } of fleet.vast.rentals()) fleet.vast.vanish(id);
  await fleet.pass(PAST_GRACE);

  expect([await killed(fleet), await fleet.conditions()]).toEqual([0, ["hold"]]);
});

test("kills of the last ten minutes count, and older ones do not", async () => {
  const fleet = await quickFleet();
  const instances = await adoptMany(fleet, 5);
  for (const { vastId } of instances.slice(0, 3)) fleet.vast.exit(vastId);
  await fleet.pass(PAST_GRACE);

  fleet.vast.exit(instances[3].vastId);
  await fleet.pass(PAST_GRACE);
  expect([await killed(fleet), await fleet.conditions()]).toEqual([3, ["hold"]]);
  fleet.clock.advance(10 * MINUTE);
  await fleet.pass(PAST_GRACE);

  expect([await killed(fleet), await fleet.conditions()]).toEqual([4, []]);
});

describe("a hold", () => {
  test("is announced again while it lasts", async () => {
    const { fleet } = await heldFleet();

    fleet.clock.advance(10 * MINUTE);
    await fleet.tick();

    expect(await holdEvents(fleet)).toEqual(["raised", "reminder"]);
  });

  test("clears when they recover, and one that does not is then killed", async () => {
    const { fleet, ailing } = await heldFleet();

    for (const { vastId } of ailing.slice(1)) fleet.vast.recover(vastId);
    await fleet.pass(20);

    expect(await fleet.conditions()).toEqual([]);
    expect(await fleet.states()).toEqual(["running", "killed", ...all(3, "running")]);
  });

  test("stands while the manager is blind", async () => {
    const { fleet } = await heldFleet("silent");

    failAlways(fleet, "list", ERROR_REPLIES.badGateway);
    await fleet.restart();
    await fleet.pass(40);

    expect([await killed(fleet), await holdEvents(fleet)]).toEqual([0, ["raised"]]);
  });

  test("delays no operator's kill, ban, failed benchmark, failed pull or teardown", async () => {
    const { fleet, healthy, ailing } = await heldFleet();

    await order(fleet, "kill", healthy);
    await fleet.run({ rate: 1, deploy: { minRate: 40 } });
    await fleet.rent({ defect: "pull_error" });
    await fleet.api.mutate("hosts.ban", { machineId: (await fleet.rent()).machineId });
    await fleet.tick();

    expect(fleet.vast.rentals().map((rental) => rental.id)).toEqual(ailing.map((worker) => worker.vastId));
    expect(await fleet.conditions()).toEqual(["hold"]);
  });

  test("binds the autopilot", async () => {
    const { fleet, ailing } = await heldFleet();

    await expect(deployAutomatically(fleet)).rejects.toThrow(/on hold/);
    await expect(orderKill(fleet.services, { kind: "agent" }, ailing[0].id)).rejects.toThrow(/on hold/);
  });
});

describe("a release", () => {
  test("judges afresh, so one that has just recovered is spared", async () => {
    const { fleet, ailing } = await heldFleet();
    fleet.clock.advance(1_000);
    fleet.vast.recover(ailing[0].vastId);
    fleet.vast.faults.add({ operation: "list", reply: ERROR_REPLIES.badGateway });

    await release(fleet);
    await fleet.tick();
    expect(await killed(fleet)).toBe(0);
    await fleet.pass(20);

    expect(await fleet.states()).toEqual([...all(2, "running"), ...all(3, "killed")]);
  });

  test("does not cover the next mass failure", async () => {
    const { fleet, ailing } = await heldFleet();
    await release(fleet);
    for (const { vastId } of ailing) fleet.vast.recover(vastId);
    await fleet.pass(20);
    expect(await release(fleet)).toEqual({ released: 0 });

    for (const { vastId } of ailing) fleet.vast.exit(vastId);
    await fleet.pass(PAST_GRACE);

    expect([await killed(fleet), await fleet.conditions()]).toEqual([0, ["hold"]]);
  });
});
