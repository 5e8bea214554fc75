import { expect, test } from "vitest";
import { WORKLOAD } from "../../support/fleet";
import {
  adoptMany,
  all,
  bannedMachines,
  deployAutomatically,
  hostRecord,
  PAST_GRACE,
  quickFleet,
  stateOf,
} from "./support";

const BROKEN = { defect: "pull_error" };

async function failToBoot(fleet, offers) {
  await fleet.pass(1);
  for (const offer of offers) await fleet.request(offer);
  await fleet.tick();
}

test("new workers failing alike on three machines pause automatic rentals, and no host is blamed", async () => {
  const fleet = await quickFleet();
  await fleet.api.mutate("workloads.save", { name: "other", image: "example/other:1" });
  const healthy = await fleet.run();
  await failToBoot(fleet, all(2, BROKEN));
  expect(await bannedMachines(fleet)).toHaveLength(2);
  expect(await fleet.conditions()).toEqual([]);

  await failToBoot(fleet, all(2, BROKEN));
  await fleet.restart();
  await fleet.tick();

  expect(await fleet.conditions()).toEqual(["workload_paused"]);
  expect(await bannedMachines(fleet)).toEqual([]);
  expect(await hostRecord(fleet)).toMatchObject([{ instanceId: healthy.id }]);
  expect(await stateOf(fleet, healthy)).toBe("running");
  await expect(deployAutomatically(fleet)).rejects.toThrow(/paused: new workers of render failed alike/);
  await expect(deployAutomatically(fleet, {}, "other")).resolves.toMatchObject({ state: "requested" });
});

test("benchmarks failing alike keep their rates, but are no mark against the machines", async () => {
  const fleet = await quickFleet({ workload: { minRate: 100 } });

  await fleet.runMany(3, { rate: 50 });

  expect(await fleet.conditions()).toEqual(["workload_paused"]);
  expect(await bannedMachines(fleet)).toEqual([]);
  expect(await hostRecord(fleet)).toMatchObject(all(3, { rate: 50, failure: null }));
});

test.each([
  ["in different ways", [BROKEN, BROKEN, { defect: "oci_error" }]],
  ["on two machines", [BROKEN, ...all(2, { ...BROKEN, machine_id: 7 })]],
])("three that fail %s pause nothing", async (_, offers) => {
  const fleet = await quickFleet();

  await failToBoot(fleet, offers);

  expect(await fleet.states()).toEqual(all(3, "killed"));
  expect(await fleet.conditions()).toEqual([]);
});

test("failures with a success between them pause nothing", async () => {
  const fleet = await quickFleet();

  await failToBoot(fleet, all(2, BROKEN));
  await fleet.run();
  await failToBoot(fleet, [BROKEN]);

  expect(await fleet.conditions()).toEqual([]);
  expect(await bannedMachines(fleet)).toHaveLength(3);
});

test.each([
  ["had worked", (fleet) => fleet.runMany(3)],
  ["were adopted", (fleet) => adoptMany(fleet, 3)],
])("the deaths of three that %s pause nothing", async (_, make) => {
  const fleet = await quickFleet();

  for (const { vastId } of await make(fleet)) fleet.vast.exit(vastId);
  await fleet.pass(PAST_GRACE);

  expect(await fleet.states()).toEqual(all(3, "killed"));
  expect(await fleet.conditions()).toEqual([]);
});

test("a pause drops the automatic deploys that still wait, but not an operator's", async () => {
  const fleet = await quickFleet();
  const failing = [await fleet.rent(), await fleet.rent(), await fleet.rent()];
  const automatic = await deployAutomatically(fleet);
  const manual = { id: await fleet.request() };
  fleet.clock.advance(1);

  for (const worker of failing) await worker.report("failed", { reason: "no such file" });
  await fleet.tick();

  expect([await stateOf(fleet, automatic), await stateOf(fleet, manual)]).toEqual(["killed", "loading"]);
});

test("an operator's resume ends the pause and starts the count afresh", async () => {
  const fleet = await quickFleet();
  await failToBoot(fleet, all(3, BROKEN));

  await fleet.api.mutate("workloads.resume", { name: WORKLOAD });
  await failToBoot(fleet, [BROKEN]);

  expect(await fleet.conditions()).toEqual([]);
  await expect(deployAutomatically(fleet)).resolves.toMatchObject({ state: "requested" });
});

test("a new worker that comes up ends the pause; an old one that restarts does not", async () => {
  const fleet = await quickFleet();
  const old = await fleet.run();
  await failToBoot(fleet, all(3, BROKEN));
  await fleet.pass(1);

  await old.report("register", { bootId: "second" });
  await old.report("running");
  await fleet.tick();
  expect(await fleet.conditions()).toEqual(["workload_paused"]);

  await fleet.run();
  await fleet.tick();
  expect(await fleet.conditions()).toEqual([]);
});
