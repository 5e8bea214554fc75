import { expect, test } from "vitest";
import { createRunner } from "../../../server/features/autopilot/scaler/runner";
import { ERROR_REPLIES } from "../../../server/simulator/model/replies";
import { startAutopilot } from "../../features/autopilot/scaler/support";
import { startFleet, WORKLOAD } from "../../support/fleet";

const createsOf = (fleet) => fleet.vast.calls.filter(({ operation }) => operation === "create");
const bans = (fleet) => fleet.events({ types: ["host"] });

test("a spending limit raises one condition, and the scaler backs off until a rental is accepted", async () => {
  const fleet = await startAutopilot({ simulator: { quirks: { spendLimitDph: 0 } } });
  await fleet.configure({ mode: "auto", minInstances: 3 });

  await fleet.pass(20 * 60, fleet.plan);

  const times = createsOf(fleet).map(({ at }) => at.getTime());
  const gaps = times.slice(1).map((time, index) => Math.round((time - times[index]) / 60_000));
  expect(gaps).toEqual([1, 2, 4, 8]);
  expect(new Set(createsOf(fleet).map(({ id }) => id)).size, "the best offer is not shunned").toBe(1);
  expect((await fleet.instances("killed")).map(({ killCode }) => killCode)).toEqual(Array(7).fill("account_refused"));
  expect((await fleet.status()).conditions).toMatchObject([
    { kind: "account_refused", message: expect.stringContaining("spend_rate_limit") },
  ]);
  const raised = (await fleet.events()).filter(({ kind, status }) => kind === "account_refused" && status === "raised");
  expect([raised.length, await bans(fleet)]).toEqual([1, []]);

  fleet.vast.quirks.spendLimitDph = Number.POSITIVE_INFINITY;
  await fleet.pass(13 * 60, fleet.plan);
  expect([(await fleet.ids("loading")).length, await fleet.conditions()]).toEqual([3, []]);
});

test("deploys in line behind a refusal are not sent, and an operator may try again at once", async () => {
  const fleet = await startFleet({ simulator: { quirks: { spendLimitDph: 0 } } });
  for (let count = 0; count < 5; count++) await fleet.request();
  await fleet.tick();
  expect([createsOf(fleet).length, await fleet.states()]).toEqual([1, Array(5).fill("killed")]);
  expect(await fleet.conditions()).toEqual(["account_refused"]);

  fleet.vast.quirks.spendLimitDph = 10;
  const { id } = await fleet.rent();
  await fleet.tick();
  expect([(await fleet.instance(id)).state, await fleet.conditions()]).toEqual(["loading", []]);
});

test("the condition ends after an hour in which nothing was tried", async () => {
  const fleet = await startFleet({ simulator: { quirks: { spendLimitDph: 0 } }, tickMs: 600_000 });
  await fleet.request();
  await fleet.tick();
  await fleet.pass(3_000);
  expect(await fleet.conditions()).toEqual(["account_refused"]);
  await fleet.pass(600);
  expect(await fleet.conditions()).toEqual([]);
});

test("a GPU conflict means that the offer is gone, and nothing more", async () => {
  const fleet = await startFleet();
  const first = await fleet.request({ machine_id: 7, num_gpus: 1 });
  const second = await fleet.request({ machine_id: 7, num_gpus: 2 });
  await fleet.tick();

  expect((await fleet.instance(first)).state).toBe("loading");
  const { killCode, killReason, teardown, offerId } = await fleet.instance(second);
  expect([killCode, killReason, teardown]).toEqual(["not_rented", expect.stringMatching(/gone or taken/), "confirmed"]);
  expect([await fleet.conditions(), await bans(fleet)]).toEqual([[], []]);
  await expect(fleet.api.mutate("deploy.create", { offerId, workload: WORKLOAD })).rejects.toThrow(/no longer/);
});

test("a bare success: false is looked for by its label", async () => {
  const fleet = await startFleet();
  fleet.vast.faults.add({ operation: "create", reply: ERROR_REPLIES.bareRefusal, applied: true });
  const id = await fleet.request();
  await fleet.pass(20);
  expect(await fleet.instance(id)).toMatchObject({ state: "loading", vastId: fleet.vast.rentals()[0].id });
  expect(createsOf(fleet)).toHaveLength(1);
});

test("two slices of one machine are never rented together, by one plan or by two", async () => {
  const fleet = await startAutopilot({ offers: 4 });
  const slices = [1, 2, 4].map((num_gpus) =>
    fleet.vast.addOffer({ machine_id: 7, num_gpus, dph_total: num_gpus / 100 }),
  );
  await fleet.api.mutate("workloads.save", { name: "other", image: "example/other:1" });
  const review = await fleet.api.query("offers.review", { workload: WORKLOAD, offerIds: slices.map(({ id }) => id) });
  expect(review.offers.map(({ estimate }) => estimate.warnings.length)).toEqual([0, 1, 1]);
  for (const workload of [WORKLOAD, "other"]) await fleet.configure({ workload, mode: "auto", minInstances: 2 });

  await Promise.all([fleet.plan(), createRunner(fleet.services, "other")()]);

  const machines = (await fleet.instances("requested")).map(({ machineId }) => machineId);
  expect(machines.filter((id) => id === 7)).toHaveLength(1);
  expect(machines.length).toBeGreaterThanOrEqual(3);
});
