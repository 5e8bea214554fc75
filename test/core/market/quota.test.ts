import { expect, test } from "vitest";
import { createMarket } from "../../../server/core/market/market";
import { DAY, HOUR, MINUTE } from "../../../server/lib/clock";
import { ERROR_REPLIES } from "../../../server/simulator/model/replies";
import { startAutopilot } from "../../features/autopilot/scaler/support";
import { startFleet, WORKLOAD } from "../../support/fleet";

const MIDNIGHT = "2026-03-03T00:00:00.000Z";
const searchesOf = (fleet) => fleet.vast.calls.filter(({ operation }) => operation === "search").length;
const search = (fleet, input = {}) => fleet.api.query("offers.search", { workload: WORKLOAD, fresh: true, ...input });
const spendAtVast = (fleet) => Object.assign(fleet.vast.quirks, { searchRowsPerDay: 0 });

test("a search gives the cheapest with none missing, says that there are more, and counts its rows", async () => {
  const fleet = await startFleet({ simulator: { machines: 3_000 } });
  const { offers, complete, fetchedAt, warnings } = await search(fleet, { diskGb: 50 });

  const vacant = fleet.vast.vacancies(50).filter((row) => row.disk_space >= 50);
  const cheapest = vacant.sort((a, b) => a.dph_total - b.dph_total || a.id - b.id).slice(0, offers.length);
  expect(offers.length).toBeGreaterThanOrEqual(64);
  expect(offers.map(({ id }) => id)).toEqual(cheapest.map(({ id }) => id));
  expect([complete, fetchedAt, warnings]).toEqual([false, fleet.clock.now().toISOString(), []]);
  expect((await search(fleet, { diskGb: 50, limit: 300 })).offers.length).toBeGreaterThanOrEqual(300);
  expect(await search(fleet, { filter: "gpu_name=H100" })).toMatchObject({
    offers: [],
    complete: true,
    warnings: [expect.stringContaining("H100 SXM")],
  });

  await fleet.restart();
  const allowance = { rowsUsed: fleet.vast.searchRows(), rowsLimit: 20_000, resetsAt: MIDNIGHT, state: "ok" };
  expect((await fleet.status()).search).toEqual(allowance);
});

test("the best value is found beyond the cheapest offers", async () => {
  const fleet = await startFleet({ simulator: { machines: 3_000 } });
  await fleet.run({ rate: 500, offer: { gpu_name: "RTX 5090" } });
  await fleet.run({ rate: 10, offer: { gpu_name: "RTX 3060" } });

  const { offers } = await fleet.api.query("offers.best", { workload: WORKLOAD, diskGb: 8 });

  const rows = fleet.vast.searchRows();
  const [cheapest] = fleet.vast
    .vacancies()
    .filter((row) => row.gpu_name === "RTX 5090" && row.num_gpus === 1 && row.duration > 3 * 86_400)
    .sort((a, b) => a.dph_total - b.dph_total);
  expect(offers.map(({ gpuName }) => gpuName)).toEqual(Array(10).fill("RTX 5090"));
  expect(offers.map(({ id }) => id)).toContain(cheapest.id);
  expect(rows).toBeLessThan(250);
  await expect(fleet.api.query("offers.best", { workload: WORKLOAD, limt: 3 })).rejects.toThrow(/limt/);
});

test("replicas that search at once never overdraw the day's rows", async () => {
  const fleet = await startFleet({ simulator: { machines: 1_000 } });
  const replicas = [1, 2, 3, 4].map(() => createMarket(fleet.services.vast, fleet.services, 200));
  const pricing = { diskGb: 8, interruptible: false };

  const tries = replicas.map((market) => market.fetch({}, pricing, "quotes", { wanted: 300 }));

  for (const { reason } of await Promise.allSettled(tries)) expect(reason.message).toMatch(/rows for today are spent/);
  expect(fleet.vast.searchRows()).toBeLessThanOrEqual(200);
  expect((await fleet.status()).search.rowsUsed).toBe(fleet.vast.searchRows());
});

test("people's searches leave a reserve, from which a lost worker is still replaced", async () => {
  const fleet = await startAutopilot({ offers: 10, env: { VAST_SEARCH_ROWS: "400" } });
  let last = await search(fleet);
  while (last.warnings.length === 0) last = await search(fleet);
  expect(last.offers).toHaveLength(10);
  expect((await fleet.status()).search).toMatchObject({ rowsUsed: 340, state: "low" });
  expect(await fleet.conditions()).toEqual(["search_quota"]);

  const bargain = fleet.vast.addOffer({ dph_total: 0.1 });
  await fleet.configure({ mode: "auto", minInstances: 1 });
  await fleet.plan();

  expect(await fleet.instances("requested")).toMatchObject([{ offerId: bargain.id }]);
});

test("when Vast says that the rows are spent, it is said at once, and what was seen can still be rented", async () => {
  const fleet = await startFleet({ workload: { diskGb: 100 } });
  const [seen, gone] = [fleet.vast.addOffer({ dph_base: 0.3, storage_cost: 0.72 }), fleet.vast.addOffer()];
  const before = await search(fleet);
  const unseen = fleet.vast.addOffer();
  fleet.vast.removeOffer(gone.id);
  spendAtVast(fleet);
  await fleet.restart(() => fleet.clock.advance(2 * HOUR));
  await fleet.tick();

  expect(await search(fleet)).toMatchObject({
    offers: { length: 2 },
    fetchedAt: before.fetchedAt,
    warnings: [expect.stringContaining("until 00:00 UTC on 2026-03-03")],
  });
  expect(await fleet.status()).toMatchObject({
    search: { state: "spent", resetsAt: MIDNIGHT },
    conditions: [{ kind: "search_quota", message: expect.stringContaining("00:00 UTC on 2026-03-03") }],
  });
  const calls = searchesOf(fleet);
  const deploy = ({ id }, more = {}) => fleet.api.mutate("deploy.create", { offerId: id, workload: WORKLOAD, ...more });
  const refusal = { code: "TOO_MANY_REQUESTS", message: expect.stringContaining("00:00 UTC") };
  await expect(search(fleet, { filter: "num_gpus=1" })).rejects.toMatchObject(refusal);
  await expect(deploy(unseen)).rejects.toMatchObject(refusal);

  fleet.vast.quirks.listedPriceFactor = 1.5;
  const [rented, missed] = [await deploy(seen, { diskGb: 200 }), await deploy(gone)];
  expect((await fleet.instance(rented.id)).dphTotal).toBeCloseTo(0.5);
  await fleet.tick();
  expect(await fleet.instance(rented.id)).toMatchObject({ state: "loading", dphTotal: expect.closeTo(0.65) });
  expect(await fleet.instance(missed.id)).toMatchObject({ killCode: "not_rented", teardown: "confirmed" });
  expect(searchesOf(fleet)).toBe(calls);

  fleet.clock.advance(DAY / 2);
  await fleet.tick();
  expect(await fleet.status()).toMatchObject({ search: { rowsUsed: 0, state: "ok" }, conditions: [] });
});

test("a refusal that ends before midnight is noticed", async () => {
  const fleet = await startFleet();
  spendAtVast(fleet);
  await expect(search(fleet)).rejects.toThrow(/spent/);
  fleet.vast.quirks.searchRowsPerDay = 20_000;
  fleet.clock.advance(10 * MINUTE);
  expect((await search(fleet)).warnings).toEqual([]);
  expect(await fleet.conditions()).toEqual([]);
});

test("with the rows spent, the scaler replaces a lost worker from what it has seen, and then says why it cannot", async () => {
  const fleet = await startAutopilot({ offers: 3 });
  await fleet.configure({ mode: "auto", minInstances: 1 });
  await fleet.plan();
  await fleet.finishBoots();
  spendAtVast(fleet);

  const [lost] = await fleet.instances("running");
  fleet.vast.vanish(lost.vastId);
  await fleet.pass(400, fleet.plan);
  expect(await fleet.states()).toEqual(expect.arrayContaining(["killed", "loading"]));

  await fleet.configure({ minInstances: 3 });
  await fleet.pass(40, fleet.plan);
  expect(await fleet.ids("loading")).toHaveLength(2);
  expect((await fleet.scaler()).plan.obstacle).toMatch(/spent, until 00:00 UTC/);
});

test("a scaler that can rent nothing, or needs nothing, spends few rows", async () => {
  const fleet = await startAutopilot({ offers: 0, simulator: { machines: 3_000 }, tickMs: 4 * MINUTE });
  await fleet.configure({ mode: "auto", targetRate: 0 });
  await fleet.pass(600, fleet.plan);
  expect(searchesOf(fleet)).toBe(0);

  // No offer can fetch this in time.
  await fleet.api.mutate("workloads.save", { name: WORKLOAD, image: "example/render:1", dataGb: 50_000 });
  await fleet.configure({ targetRate: 100 });
  await fleet.pass(3_600, fleet.plan);
  expect((await fleet.scaler()).plan.obstacle).toMatch(/No remaining offer/);
  expect(fleet.vast.searchRows()).toBeLessThan(1_200);
});

test("a scaler at its spending limit does not page through offers that it cannot afford", async () => {
  const fleet = await startAutopilot({ offers: 0, simulator: { machines: 3_000 }, tickMs: 4 * MINUTE });
  await fleet.configure({ mode: "auto", targetRate: 100, maxDph: 0.02 });
  await fleet.plan();
  const rows = fleet.vast.searchRows();

  await fleet.pass(1_800, fleet.plan);

  expect((await fleet.scaler()).plan.obstacle).toMatch(/spending limit/);
  expect(fleet.vast.searchRows()).toBe(rows);
});

test("in a small market, a price that falls within the limit is soon seen", async () => {
  const fleet = await startAutopilot({ offers: 0, tickMs: 2 * MINUTE });
  const { id } = fleet.vast.addOffer({ dph_total: 0.5 });
  await fleet.configure({ mode: "auto", minInstances: 1, maxDph: 0.4 });
  await fleet.plan();
  fleet.vast.reprice(id, 0.3);

  await fleet.pass(480, fleet.plan);

  expect(await fleet.instances("loading")).toMatchObject([{ offerId: id }]);
});

test("a search that fails is not repeated at once, and what was found before it is rented, one at a time", async () => {
  const fleet = await startAutopilot({ offers: 0, simulator: { machines: 3_000 } });
  const reply = ERROR_REPLIES.badGateway;
  const mend = fleet.vast.faults.add({ operation: "search", reply, times: Number.POSITIVE_INFINITY });
  await fleet.configure({ mode: "auto", minInstances: 3 });
  await fleet.plan();
  await fleet.plan();
  expect([searchesOf(fleet), (await fleet.scaler()).plan.obstacle]).toEqual([
    1,
    expect.stringMatching(/searched.*502/),
  ]);

  mend();
  fleet.vast.faults.add({
    operation: "search",
    reply,
    times: Number.POSITIVE_INFINITY,
    when: ({ body }) => body.dlperf,
  });
  await fleet.pass(40, fleet.plan);
  expect(await fleet.ids("loading")).toHaveLength(1);
});

test("at Vast's pace the scaler says that it is searching, and rents within minutes", async () => {
  const simulator = { machines: 3_000, rateLimits: true };
  const fleet = await startAutopilot({ offers: 0, simulator, env: { VAST_PACING: "on" } });
  await fleet.configure({ mode: "auto", targetRate: 200 });
  const startedAt = fleet.clock.now();
  await fleet.plan();
  expect((await fleet.scaler()).plan).toMatchObject({ actions: [], obstacle: expect.stringMatching(/^Searching/) });

  while ((await fleet.states()).length === 0 && fleet.clock.now() - startedAt < 4 * MINUTE)
    await fleet.pass(5, fleet.plan);

  expect(await fleet.states()).toHaveLength(3);
  expect(fleet.vast.calls.filter(({ operation, status }) => operation === "search" && status === 429)).toEqual([]);
});
