import { expect, test } from "vitest";
import { startDemoAutopilot } from "../server/demo/autopilot";
import { startFleet, WORKLOAD } from "./support/fleet";

test.each([
  ["turns the autopilot on at first", [], "auto"],
  ["leaves it off once a visitor has turned it off", ["suggest", "off"], "off"],
])("the demo %s", async (_, chosenModes, mode) => {
  const fleet = await startFleet();
  await fleet.run();
  for (const mode of chosenModes) await fleet.api.mutate("scaler.configure", { workload: WORKLOAD, mode });
  const waits = [Promise.resolve(), new Promise(() => {})];
  const clock = { now: fleet.clock.now, sleep: () => waits.shift() };

  await startDemoAutopilot({ ...fleet.services, clock }, WORKLOAD);
  await expect.poll(() => waits.length).toBe(0);
  expect((await fleet.api.query("scaler.get", { workload: WORKLOAD })).mode).toBe(mode);
});
