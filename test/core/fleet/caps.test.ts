import { describe, expect, test } from "vitest";
import { ERROR_REPLIES } from "../../../server/simulator";
import {
  all,
  bannedMachines,
  callsTo,
  deployAutomatically,
  failAlways,
  order,
  PAST_GRACE,
  quickFleet,
  spend,
} from "./support";

const OVER_CAP = { code: "PRECONDITION_FAILED" };

test.each([
  [{ maxDph: 1 }, 3],
  [{ maxDph: 0.9 }, 3],
  [{ maxInstances: 4 }, 4],
  [{ maxInstances: 0 }, 0],
])("of twelve deploys at once at $0.30, %j lets %i through", async (settings, allowed) => {
  const fleet = await quickFleet({ settings });
  const offer = { dph_total: 0.3 };

  const outcomes = await Promise.allSettled(
    all(6).flatMap(() => [fleet.request(offer), deployAutomatically(fleet, offer)]),
  );
  await fleet.tick();

  expect(outcomes.flatMap((outcome) => outcome.reason ?? [])).toMatchObject(all(12 - allowed, OVER_CAP));
  expect(fleet.vast.history()).toHaveLength(allowed);
  expect(await fleet.conditions()).toEqual(["cap_reached"]);
});

test("the price that must fit is the one with the real disk", async () => {
  const fleet = await quickFleet({ settings: { maxDph: 0.3 } });
  const offer = { dph_base: 0.2886, storage_cost: 0.195 };

  await expect(fleet.request(offer, { diskGb: 300 })).rejects.toThrow(/costs \$0.370\/h.* leaves \$0.300\/h/);
  await expect(fleet.request(offer, { diskGb: 8 })).resolves.toBe(1);
});

test.each([{ maxDph: 0.5 }, { maxInstances: 1 }])("a pending teardown counts against %j", async (settings) => {
  const fleet = await quickFleet({ settings });
  const worker = await fleet.rent({ dph_total: 0.3 });
  const mend = failAlways(fleet, "destroy", ERROR_REPLIES.badGateway);
  await order(fleet, "kill", worker);
  await fleet.tick();
  await expect(fleet.request({ dph_total: 0.3 })).rejects.toMatchObject(OVER_CAP);

  mend();
  await fleet.pass(20);

  await expect(fleet.request({ dph_total: 0.3 })).resolves.toBe(2);
});

test("lowering a cap kills nothing", async () => {
  const fleet = await quickFleet();
  await fleet.runMany(2);

  await fleet.api.mutate("settings.update", { maxDph: 0, maxInstances: 0 });
  await fleet.pass(PAST_GRACE);

  expect(await fleet.states()).toEqual(["running", "running"]);
});

test.each([
  ["kill", "instances.kill", { id: 1 }, "ordered"],
  ["ban", "hosts.ban", { machineId: 9 }, "bad_host"],
  ["lower maxDph", "settings.update", { maxDph: 0.1 }, "over_cap"],
  ["lower maxInstances", "settings.update", { maxInstances: 0 }, "over_cap"],
])("a %s between the deploy and its create rents nothing", async (_, procedure, input, killCode) => {
  const fleet = await quickFleet();
  const id = await fleet.request({ machine_id: 9 });

  await fleet.api.mutate(procedure, input);
  await fleet.tick();

  expect(await fleet.instance(id)).toMatchObject({ state: "killed", killCode, teardown: "confirmed" });
  expect(callsTo(fleet, "create")).toEqual([]);
});

test("a cap lowered on waiting deploys lets through the oldest that fit", async () => {
  const fleet = await quickFleet();
  for (const _ of all(3)) await fleet.request();

  await fleet.api.mutate("settings.update", { maxInstances: 2 });
  await fleet.tick();

  expect(await fleet.states()).toEqual(["loading", "loading", "killed"]);
});

describe("a rental that lists above its quote", () => {
  const simulator = { quirks: { listedPriceFactor: 2 } };

  test("is killed if that is over the cap", async () => {
    const fleet = await quickFleet({ simulator, settings: { maxDph: 0.5 } });
    const { id } = await fleet.rent({ dph_total: 0.3 });

    await fleet.tick();

    expect(await fleet.instance(id)).toMatchObject({ killCode: "over_cap", teardown: "confirmed" });
    expect(await bannedMachines(fleet)).toEqual([]);
  });

  test("is kept at its real price if that fits, also when the cap is lowered later", async () => {
    const fleet = await quickFleet({ simulator, settings: { maxDph: 1 } });
    const { id } = await fleet.rent({ dph_total: 0.3 });

    await fleet.tick();
    await fleet.api.mutate("settings.update", { maxDph: 0.5 });
    await fleet.restart();
    await fleet.pass(20);

    expect(await fleet.states()).toEqual(["loading"]);
    expect(await spend(fleet)).toBeCloseTo(0.6);
    expect(await fleet.events({ instanceId: id, types: ["note"] })).toMatchObject([
      { reason: "Vast lists it at $0.600/h, not the quoted $0.300/h" },
    ]);
  });

  test("takes no more with it than the cap needs", async () => {
    const fleet = await quickFleet({ simulator, settings: { maxDph: 1.3 } });
    for (const _ of all(3)) await fleet.request({ dph_total: 0.3 });

    await fleet.tick();

    expect(await fleet.states()).toEqual(["loading", "loading", "killed"]);
  });
});
