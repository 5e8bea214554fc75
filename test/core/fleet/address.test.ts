import { eq } from "drizzle-orm";
import { expect, test } from "vitest";
import { instances } from "../../../server/store/schema";
import { startAutopilot } from "../../features/autopilot/scaler/support";
import { all, bannedMachines, conditionOf, GRACE, PAST_GRACE, quickFleet } from "./support";

const options = { settings: { graceSeconds: GRACE }, workload: { deadlines: { loading: 60 } } };

test("rentals that never call are ended and not held, and the pause names the address", async () => {
  const fleet = await quickFleet(options);
  for (let count = 0; count < 6; count++) await fleet.rent();
  expect((await fleet.status()).checklist).toMatchObject({ deployed: true, workerHeard: false });
  await fleet.pass(PAST_GRACE);

  expect([fleet.vast.rentals().length, await fleet.conditions(), await bannedMachines(fleet)]).toEqual([
    0,
    ["workload_paused"],
    [],
  ]);
  expect((await conditionOf(fleet, "workload_paused")).message).toContain(`PUBLIC_URL (${fleet.url})`);
});

test("new workers that Vast cannot see are held with the rest", async () => {
  const fleet = await quickFleet();
  const workers = [...(await fleet.runMany(2)), await fleet.rent(), await fleet.rent()];
  await fleet.tick();
  for (const { vastId } of workers) fleet.vast.offline(vastId);
  await fleet.pass(PAST_GRACE);
  expect([fleet.vast.rentals().length, await fleet.conditions()]).toEqual([4, ["hold"]]);
});

test("the scaler rents three, and no replacement, until a worker has registered at the present address", async () => {
  const fleet = await startAutopilot(options);
  await fleet.run();
  await fleet.configure({ mode: "auto", targetRate: 400 });
  fleet.services.config.publicUrl = "http://127.0.0.1:1";
  await fleet.plan();
  expect(await fleet.states()).toEqual(["running", ...all(3, "requested")]);
  expect((await fleet.scaler()).plan.obstacle).toMatch(/No worker has registered at PUBLIC_URL/);

  await fleet.tick();
  const [first] = await fleet.instances("loading");
  await fleet.services.db.update(instances).set({ deadlineAt: fleet.clock.now() }).where(eq(instances.id, first.id));
  await fleet.pass(20);
  await fleet.plan();
  expect(await fleet.states()).toEqual(["running", "killed", "loading", "loading"]);

  await fleet.finishBoots();
  await fleet.plan();
  expect(await fleet.ids("requested")).toHaveLength(5);
});
