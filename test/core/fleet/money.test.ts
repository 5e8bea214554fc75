import { describe, expect, test } from "vitest";
import { HOUR } from "../../../server/lib/clock";
import { startAutopilot } from "../../features/autopilot/scaler/support";
import { WORKLOAD } from "../../support/fleet";
import { conditionOf, deployAutomatically, failAlways, quickFleet } from "./support";

const create = (fleet, offer, more) =>
  fleet.api.mutate("deploy.create", { offerId: offer.id, workload: WORKLOAD, ...more });

test("a dry run makes every check, gives the price, and leaves no trace", async () => {
  const fleet = await quickFleet({ settings: { maxDph: 0.4 }, workload: { dataGb: 100 } });
  const [cheap, dear] = [0.3, 0.5].map((dph_base) =>
    fleet.vast.addOffer({ dph_base, storage_cost: 0, inet_down_cost: 0.01 }),
  );
  const before = await fleet.events();

  expect(await create(fleet, cheap, { dryRun: true })).toEqual({
    dryRun: true,
    dphTotal: 0.3,
    dphStorage: 0,
    downloadCost: 1,
  });
  await expect(create(fleet, dear, { dryRun: true })).rejects.toThrow(/spend cap of \$0.400/);
  await fleet.tick();
  expect([await fleet.events(), fleet.vast.history()]).toEqual([before, []]);
});

describe("a maxPrice", () => {
  test("is checked against a fresh quote, however recent the last", async () => {
    const fleet = await quickFleet();
    const offer = fleet.vast.addOffer({ dph_base: 0.164, storage_cost: 0 });
    await fleet.api.query("offers.search", { workload: WORKLOAD });
    fleet.vast.reprice(offer.id, 0.9);
    await expect(create(fleet, offer, { maxPrice: 0.164 })).rejects.toThrow(/now costs \$0.900/);
  });

  test.each([
    [0.9, "over_cap"],
    [0.2, null],
  ])("of $0.20 on a rental that reads back at $%f gives the kill code %s", async (price, killCode) => {
    const fleet = await quickFleet();
    const offer = fleet.vast.addOffer({ dph_base: 0.164, storage_cost: 0 });
    const { id } = await create(fleet, offer, { maxPrice: 0.2 });
    fleet.vast.reprice(offer.id, price);
    await fleet.tick();
    expect([(await fleet.instance(id)).killCode, fleet.vast.rentals().length]).toEqual([killCode, killCode ? 0 : 1]);
  });
});

describe.each([
  ["the daily budget", { settings: { dailyBudget: 1 }, workload: { dataGb: 100 } }],
  ["a workload's budget", { workload: { dataGb: 100, budget: 1 } }],
])("%s", (_, options) => {
  const OFFER = { dph_base: 0.1, storage_cost: 0, inet_down_cost: 0.004 };

  test("counts the downloads of rentals that Vast has yet to charge for", async () => {
    const fleet = await quickFleet(options);
    const [unsent] = [await fleet.request(OFFER), await fleet.request(OFFER)];
    await expect(fleet.request(OFFER)).rejects.toThrow(
      /has \$0.20 left, and this rental needs \$0.40 for its download/,
    );

    await fleet.api.mutate("instances.kill", { id: unsent });
    await fleet.run({ offer: OFFER });
    await expect(fleet.request(OFFER)).rejects.toThrow(/has \$0.20 left/);
  });

  test("lets the scaler start only what it can pay for, and the plan says so", async () => {
    const fleet = await startAutopilot({ ...options, offers: 0 });
    for (let count = 0; count < 6; count++) fleet.vast.addOffer(OFFER);
    await fleet.run({ offer: OFFER });
    await fleet.configure({ mode: "auto", targetRate: 500 });
    await fleet.plan();
    await fleet.plan();
    expect(await fleet.states()).toEqual(["running", "requested"]);
    expect((await fleet.scaler()).plan.obstacle).toMatch(/budget of .*\$1.00,? leaves too little/);
  });
});

test("a download that would leave a workload's budget no time to run is refused, and ends no one", async () => {
  const fleet = await quickFleet({ workload: { dataGb: 100, budget: 4 } });
  await fleet.run({ offer: { dph_base: 1, storage_cost: 0, inet_down_cost: 0 } });
  const offer = { dph_base: 1, storage_cost: 0, inet_down_cost: 0.035 };
  await expect(fleet.request(offer)).rejects.toThrow(/\$3.50 for its download and \$1.00 for time to run/);
});

test("automatic rentals that keep being listed above their quotes pause the workload", async () => {
  const fleet = await quickFleet({ simulator: { quirks: { listedPriceFactor: 1.5 } } });
  for (let count = 0; count < 3; count++) await deployAutomatically(fleet);
  await fleet.tick();
  expect([fleet.vast.rentals().length, await fleet.conditions()]).toEqual([0, ["workload_paused"]]);
});

test("a download stops counting at its estimate once Vast's charges can be trusted", async () => {
  const fleet = await quickFleet({ workload: { dataGb: 100, budget: 1 } });
  const offer = { dph_base: 0.01, storage_cost: 0, inet_down_cost: 0.006 };
  await fleet.run({ offer });
  await expect(fleet.request(offer)).rejects.toThrow(/budget/);

  fleet.clock.advance(2 * HOUR);
  await fleet.runJob("accrue costs");
  await fleet.runJob("reconcile costs");
  await fleet.request(offer);
  await expect(fleet.request({ inet_down_cost: 0.001 }, { limits: { maxDollars: 0.05 } })).rejects.toThrow(
    /download costs \$0.10/,
  );
});

test("a budget that runs out while another cap is reached is announced too", async () => {
  const fleet = await quickFleet({ settings: { maxInstances: 1, dailyBudget: 0.01 } });
  await fleet.run({ offer: { dph_total: 1 } });
  await fleet.pass(60, () => fleet.runJob("accrue costs"));
  const raised = (await fleet.events({ types: ["condition"] })).map(({ kind, reason }) => [kind, reason]);
  expect(raised).toEqual([
    ["cap_reached", "The instance cap of 1 is reached."],
    ["cap_reached", expect.stringMatching(/^The daily budget of \$0.01 is spent/)],
  ]);
});

test("a fleet or a workload above a lowered limit says so, until it is raised", async () => {
  const fleet = await startAutopilot({ offers: 0 });
  await fleet.runMany(2, { offer: { dph_base: 0.5, storage_cost: 0 } });
  const overLimit = async (maxDph, maxInstances) => {
    await fleet.api.mutate("settings.update", { maxDph });
    await fleet.configure({ maxInstances });
    await fleet.tick();
    return (await fleet.status()).conditions.map(({ kind, message }) => [kind, message.split(". ")[0]]).sort();
  };
  expect(await overLimit(0.9, 1)).toEqual([
    ["over_limit", "The fleet bills $1.000/h, above its cap of $0.900/h"],
    ["over_limit", "render has 2 instances, above its limit of 1"],
  ]);
  expect(await overLimit(1, 2)).toEqual([]);
});

describe("automatic deploys", () => {
  async function blindWithDeploys() {
    const fleet = await startAutopilot({ offers: 2 });
    await fleet.configure({ mode: "auto", minInstances: 2 });
    await fleet.plan();
    const mend = failAlways(fleet, "list", { status: 500, body: "" });
    await fleet.monitor.tick();
    await fleet.monitor.act();
    return { fleet, mend };
  }

  test("wait out a failed listing", async () => {
    const { fleet, mend } = await blindWithDeploys();
    expect([await fleet.states(), fleet.vast.history()]).toEqual([["requested", "requested"], []]);
    mend();
    await fleet.pass(40);
    expect(await fleet.states()).toEqual(["loading", "loading"]);
  });

  test("are dropped after five minutes of that, and their machines are not avoided", async () => {
    const { fleet, mend } = await blindWithDeploys();
    await fleet.pass(320);
    expect((await conditionOf(fleet, "vast_unreachable")).message).toContain("500");
    mend();
    await fleet.tick();
    await fleet.plan();
    expect(await fleet.states()).toEqual(["killed", "killed", "requested", "requested"]);
  });
});
