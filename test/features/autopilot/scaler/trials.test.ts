import { expect, test } from "vitest";
import { WORKLOAD } from "../../../support/fleet";
import { startAutopilot } from "./support";

test("a larger size of a measured GPU is tried in place of two workers, which go once it runs", async () => {
  const fleet = await startAutopilot({ offers: 4, tickMs: 120_000 });
  // Workers send no heartbeats here.
  await fleet.api.mutate("workloads.save", {
    name: WORKLOAD,
    image: "example/render:1",
    deadlines: { running: 86_400 },
  });
  await fleet.configure({ mode: "auto", targetRate: 200 });
  for (let round = 0; round < 2; round++) {
    await fleet.plan();
    await fleet.finishBoots(50);
  }
  fleet.vast.addOffer({ num_gpus: 2, dph_total: 0.4 });
  await fleet.configure({ targetRate: 190 });
  await fleet.pass(360);
  await fleet.plan();
  expect((await fleet.scaler()).plan.actions).toMatchObject([
    { hardware: "2× RTX 4090", trial: true, reason: expect.stringMatching(/same GPU in other numbers suggests 93/) },
  ]);
  await fleet.finishBoots(95);
  await fleet.plan();
  expect(await fleet.instances("draining")).toMatchObject([{ numGpus: 1 }, { numGpus: 1 }]);
});
