import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../../server/lib/clock";
import { startAutopilot } from "../../features/autopilot/scaler/support";
import { startFleet, WORKLOAD } from "../../support/fleet";

/** Workers send no heartbeats here. */
const PATIENT = { workload: { deadlines: { running: 7 * 86_400 } }, tickMs: 20 * MINUTE };
const inHours = (fleet, hours) => (fleet.clock.now().getTime() + hours * HOUR) / 1_000;
const iso = (unixSeconds) => new Date(unixSeconds * 1_000).toISOString();

test("a rental shows its end, which is announced a day ahead, until the host extends it", async () => {
  const fleet = await startFleet(PATIENT);
  const end_date = inHours(fleet, 25);
  const { id, vastId } = await fleet.run({ offer: { end_date } });
  await fleet.pass(2_400);
  expect([(await fleet.instance(id)).endsAt, await fleet.conditions()]).toEqual([iso(end_date), []]);

  await fleet.pass(2_400);
  expect((await fleet.status()).conditions).toMatchObject([
    { kind: "contract_ending", instanceId: id, message: expect.stringContaining("2026-03-03 at 13:00 UTC") },
  ]);

  fleet.vast.patch(vastId, { end_date: inHours(fleet, 100) });
  await fleet.pass(1_200);
  expect(await fleet.conditions()).toEqual([]);
});

test("the scaler skips an offer that ends too soon, and an operator is warned of it", async () => {
  const fleet = await startAutopilot({ offers: 1, workload: { dataGb: 100 } });
  const brief = fleet.vast.addOffer({ dph_total: 0.05, end_date: inHours(fleet, 5) });
  const enough = fleet.vast.addOffer({ dph_total: 0.2, end_date: inHours(fleet, 40) });
  await fleet.configure({ mode: "auto", minInstances: 1 });
  await fleet.plan();

  expect(await fleet.instances("requested")).toMatchObject([{ offerId: enough.id, endsAt: iso(enough.end_date) }]);
  const { offers } = await fleet.api.query("offers.review", { workload: WORKLOAD, offerIds: [brief.id] });
  expect(offers[0].estimate.warnings).toEqual(["Its contract ends in 5 hours, too soon to repay its start-up."]);
});

test.each([
  ["is drained once its replacement runs", false, "draining"],
  ["is replaced too if it is pinned, and runs to its end", true, "running"],
])("a worker near its contract's end %s", async (_, pinned, afterwards) => {
  const fleet = await startAutopilot(PATIENT);
  const { id } = await fleet.run({ offer: { dph_total: 0.1, end_date: inHours(fleet, 5) } });
  await fleet.api.mutate("instances.pin", { id, pinned });
  await fleet.configure({ mode: "auto", targetRate: 50 });

  await fleet.pass(3_600, fleet.plan);
  expect(await fleet.states()).toEqual(["running"]);
  await fleet.pass(2_400, fleet.plan);
  expect([await fleet.ids("running"), (await fleet.ids("loading")).length]).toEqual([[id], 1]);

  await fleet.finishBoots();
  await fleet.plan();
  expect((await fleet.instance(id)).state).toBe(afterwards);
  await fleet.pass(4 * 3_600, fleet.plan);
  expect(await fleet.states()).toEqual(expect.arrayContaining(["killed", "running"]));
  expect([fleet.vast.rentals().length, await fleet.conditions()]).toEqual([1, []]);
});

describe("a proposed price increase", () => {
  async function withProposal() {
    const fleet = await startFleet(PATIENT);
    const { id, vastId } = await fleet.run({ offer: { dph_base: 0.4, storage_cost: 0, end_date: inHours(fleet, 2) } });
    const terms = { dph_base: 0.5, end_date: inHours(fleet, 200) };
    fleet.vast.proposePrice(vastId, terms);
    fleet.vast.proposePrice(fleet.vast.addRental().id, terms);
    await fleet.pass(60);
    const { priceIncrease } = await fleet.instance(id);
    const answer = (verb, proposalId = priceIncrease.proposalId) =>
      fleet.api.mutate(`instances.${verb}PriceIncrease`, { id, proposalId });
    return Object.assign(fleet, { id, vastId, terms, priceIncrease, answer });
  }

  test("is shown for our own rental, and accepting it extends the contract, once", async () => {
    const fleet = await withProposal();
    const { id, terms } = fleet;
    expect(fleet.priceIncrease).toMatchObject({ dphTotal: expect.closeTo(0.5), extendsTo: iso(terms.end_date) });
    expect((await fleet.conditions()).sort()).toEqual(["contract_ending", "price_increase"]);

    const clicks = await Promise.allSettled([fleet.answer("accept"), fleet.answer("accept")]);

    expect(clicks.map(({ reason }) => reason?.code).sort()).toEqual(["CONFLICT", undefined]);
    await fleet.pass(60);
    expect(await fleet.instance(id)).toMatchObject({ priceIncrease: null, endsAt: iso(terms.end_date), dphTotal: 0.4 });
    expect(await fleet.conditions()).toEqual([]);
    expect((await fleet.events()).filter(({ reason }) => reason.includes("accepted by"))).toHaveLength(1);
    await fleet.pass(3 * 3_600);
    expect(await fleet.instance(id)).toMatchObject({ state: "running", dphTotal: 0.5 });
  });

  test("cannot be accepted over the cap, and when rejected leaves the contract as it was", async () => {
    const fleet = await withProposal();
    await fleet.api.mutate("settings.update", { maxDph: 0.45 });
    await expect(fleet.answer("accept")).rejects.toThrow(/spend cap/);

    await fleet.answer("reject");

    expect(await fleet.conditions()).not.toContain("price_increase");
    await fleet.pass(3 * 3_600);
    expect(await fleet.instance(fleet.id)).toMatchObject({ killCode: "expired", dphTotal: 0.4 });
  });

  test("is not accepted once the host has changed its terms", async () => {
    const fleet = await withProposal();
    fleet.vast.proposePrice(fleet.vastId, { ...fleet.terms, dph_base: 5 });
    await expect(fleet.answer("accept")).rejects.toMatchObject({ code: "CONFLICT" });
    await fleet.pass(60);
    await expect(fleet.answer("accept")).rejects.toMatchObject({ code: "CONFLICT" });
    expect((await fleet.instance(fleet.id)).priceIncrease.dphTotal).toBeCloseTo(5);
  });
});
