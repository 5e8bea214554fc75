import { expect, test } from "vitest";
import { PRESETS } from "../../../../server/core/workloads/presets";
import { callsTo, deployAutomatically } from "../../../core/fleet/support";
import { startFleet, WORKLOAD } from "../../../support/fleet";
import { startAutopilot } from "../../autopilot/scaler/support";

const { onstart } = PRESETS.cuzk.workload;
const REFUSAL = /render starts a CuZK image.*LEGACY_LISTEN is off/;

test("without the listener nobody rents a CuZK image, and with it they do", async () => {
  const fleet = await startAutopilot({ workload: { onstart } });
  await fleet.configure({ mode: "auto", minInstances: 1 });

  await expect(fleet.request()).rejects.toMatchObject({
    code: "PRECONDITION_FAILED",
    message: expect.stringMatching(REFUSAL),
  });
  await expect(deployAutomatically(fleet)).rejects.toThrow(REFUSAL);
  await fleet.plan();
  await fleet.tick();
  expect(JSON.stringify(await fleet.scaler())).toMatch(REFUSAL);
  expect(callsTo(fleet, "search", "create")).toEqual([]);

  await fleet.restart(undefined, { LEGACY_LISTEN: "127.0.0.1:0" });
  await fleet.rent();
  expect(await fleet.states()).toEqual(["loading"]);
});

test("an image that is said, or has been seen, to use its token needs no listener", async () => {
  const fleet = await startFleet({ workload: { onstart: `${onstart}\n# VAST_MANAGER_URL` } });
  const worker = await fleet.rent();
  await fleet.api.mutate("workloads.save", { name: WORKLOAD, image: "example/render:1", onstart });
  await expect(fleet.request()).rejects.toThrow(REFUSAL);

  await worker.report("register");

  await fleet.request();
  expect(await fleet.states()).toHaveLength(2);
});
