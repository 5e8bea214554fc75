import { describe, expect, test } from "vitest";
import { autoMode } from "../../../../server/features/autopilot/scaler/perform";
import { WORKLOAD } from "../../../support/fleet";
import { startAutopilot } from "./support";

async function obstacleWith(fleet, policy) {
  await fleet.configure({ mode: "suggest", ...policy });
  await fleet.plan();
  return (await fleet.scaler()).plan.obstacle;
}

describe("the plan's reason for standing still", () => {
  test("names the limit that binds, and a stopped instance that fills it", async () => {
    const fleet = await startAutopilot();
    const { id } = await fleet.run({ offer: { dph_total: 0.5 } });
    expect(await obstacleWith(fleet, { targetRate: 100, maxDph: 0.6 })).toMatch(
      /^The workload's spending limit leaves/,
    );
    await fleet.api.mutate("settings.update", { maxDph: 0.55 });
    expect(await obstacleWith(fleet, {})).toMatch(/^The account's spend cap of \$0.55/);

    await fleet.api.mutate("instances.stop", { id });
    expect(await obstacleWith(fleet, { maxInstances: 1 })).toBe(
      `The workload's limit on instances, 1, is reached, counting stopped instance ${id}.`,
    );
  });

  test("says that nothing is rented either, where that is so", async () => {
    const fleet = await startAutopilot();
    expect(await obstacleWith(fleet, {})).toMatch(/^No target is set.*nothing is rented or removed\.$/);
  });
});

test("with no benchmark, the fewest instances are rented beyond the three trials", async () => {
  const fleet = await startAutopilot();
  await fleet.configure({ mode: "auto", minInstances: 4 });
  await fleet.plan();
  await fleet.tick();
  const [{ vastId }] = await fleet.instances("loading");
  await fleet.as(fleet.vast.rental(vastId).env.VAST_MANAGER_TOKEN).mutate("instances.register");
  await fleet.plan();
  expect(await fleet.states()).toEqual(["registered", "loading", "loading", "requested"]);
});

test.each([
  ["rent", 150, ["running", "running", "requested"]],
  ["drain", 50, ["running", "draining"]],
])("a rejected %s stays rejected in another mode, for the agent too", async (kind, targetRate, states) => {
  const fleet = await startAutopilot({ offers: 2 });
  await fleet.run({ offer: { dph_total: 0.31 } });
  await fleet.run({ offer: { dph_total: 0.3 } });
  await obstacleWith(fleet, { targetRate });
  const [{ id, action }] = (await fleet.scaler()).suggestions;
  expect(action.kind).toBe(kind);
  await fleet.api.mutate("scaler.reject", { id });

  await fleet.configure({ mode: "auto" });
  await fleet.plan();
  expect(await fleet.states()).toEqual(states);
  expect((await fleet.instances("requested")).map(({ machineId }) => machineId)).not.toContain(action.machineId);
  await expect(autoMode({ name: WORKLOAD }, action)(fleet.services)).rejects.toThrow(/operator rejected/);
});
