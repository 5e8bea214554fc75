import { expect, test } from "vitest";
import { startFleet } from "../../support/fleet";

test("a worker goes from deploy to running, and is killed and destroyed after it exits", async () => {
  const fleet = await startFleet();
  const dashboard = await fleet.dashboard();
  const worker = await fleet.run();
  fleet.vast.exit(worker.vastId);

  await fleet.pass(220);

  expect(await fleet.instance(worker.id)).toMatchObject({
    state: "killed",
    killReason: "It exited",
    teardown: "confirmed",
  });
  expect(fleet.vast.billingDph()).toBe(0);
  await expect
    .poll(() => dashboard.events.filter((event) => event.type === "transition").map((event) => event.to))
    .toEqual(["requested", "loading", "registered", "params_done", "bench_done", "running", "killed"]);
});
