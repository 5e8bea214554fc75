import { expect, it } from "vitest";
import { startFleet } from "../support/fleet";

it("takes a simulated worker through the real manager, a stop and a start, and fails a slow one", async () => {
  const phaseSeconds = { fetch: 0.2, benchmark: 0.2, start: 0 };
  const fleet = await startFleet({ realTime: true, simulator: { workers: true, heartbeatSeconds: 0.1, phaseSeconds } });
  const id = await fleet.request({ trueRate: 55 }, { minRate: 50 });
  const slow = await fleet.request({ trueRate: 30 }, { minRate: 50 });
  await expect.poll(() => fleet.instance(id)).toMatchObject({ state: "running", benchRate: 55 });
  await expect.poll(() => fleet.instance(slow)).toMatchObject({ state: "killed", teardown: "confirmed" });

  await fleet.api.mutate("instances.stop", { id });
  await expect.poll(() => fleet.vast.rentals().map(({ status }) => status)).toEqual(["exited"]);
  await fleet.api.mutate("instances.start", { id });
  await expect.poll(() => fleet.instance(id)).toMatchObject({ state: "running" });

  await fleet.api.mutate("instances.kill", { id });
  await expect.poll(() => fleet.vast.billingDph()).toBe(0);
});
