import { expect, test } from "vitest";
import { ERROR_REPLIES } from "../../server/simulator";
import { sharedTurns } from "../../server/store/vast-turns";
import { createPacer } from "../../server/vast/pacing";
import { all, callsTo, destroys, failAlways, holdCall, order, quickFleet } from "../core/fleet/support";
import { WORKLOAD } from "../support/fleet";

const pacedFleet = () => quickFleet({ env: { VAST_PACING: "on" }, simulator: { rateLimits: true } });
const throttled = (fleet) => fleet.vast.calls.filter((call) => call.status === 429);
const gapsOf = (calls) => calls.slice(1).map((call, index) => call.at - calls[index].at);

async function requestTogether(fleet, count) {
  const offers = Array.from({ length: count }, () => fleet.vast.addOffer());
  await fleet.api.query("offers.search", { workload: WORKLOAD, fresh: true });
  for (const { id } of offers) await fleet.api.mutate("deploy.create", { offerId: id, workload: WORKLOAD });
}

test("50 deploys are all rented within Vast's limits, re-quoted in batches", async () => {
  const fleet = await pacedFleet();
  await requestTogether(fleet, 50);

  await fleet.tick();

  expect(await fleet.states()).toEqual(all(50, "loading"));
  expect(throttled(fleet)).toEqual([]);
  expect(callsTo(fleet, "search").length).toBeLessThanOrEqual(6);
});

test("deploys that draw plain-text 429s are all rented, once each", async () => {
  const fleet = await quickFleet({ simulator: { rateLimits: true } });
  await requestTogether(fleet, 5);

  await fleet.tick();
  await fleet.pass(100);

  expect(throttled(fleet).length).toBeGreaterThan(4);
  expect(await fleet.states()).toEqual(all(5, "loading"));
  expect(fleet.vast.history()).toHaveLength(5);
});

test("a destroy does not wait behind creates", async () => {
  const fleet = await pacedFleet();
  const doomed = await fleet.rent();
  await requestTogether(fleet, 3);
  const create = holdCall(fleet, { operation: "create" });
  const renting = fleet.monitor.act();
  await create.arrived();

  await order(fleet, "kill", doomed);
  const destroying = fleet.monitor.act();

  await expect.poll(() => fleet.vast.rental(doomed.vastId)).toBeUndefined();
  create.release();
  await Promise.all([renting, destroying]);
});

test("lists, searches, stops and destroys keep Vast's limits", async () => {
  const fleet = await pacedFleet();
  const workers = await fleet.runMany(2);
  for (let count = 0; count < 15; count++) await fleet.api.query("offers.search", { fresh: true });
  for (const verb of ["stop", "kill"]) {
    for (const worker of workers) await order(fleet, verb, worker);
    await fleet.tick();
  }
  for (let count = 0; count < 60; count++) fleet.vast.addRental();
  await fleet.tick();

  expect(destroys(fleet)).toHaveLength(2);
  expect(callsTo(fleet, "setState")).toHaveLength(2);
  expect(throttled(fleet)).toEqual([]);
});

test("replicas share one pace", async () => {
  const fleet = await quickFleet();
  const [one, other] = [1, 2].map(() => createPacer(sharedTurns(fleet.services.db), fleet.clock, true));
  const startedAt = fleet.clock.now();

  for (const pacer of [one, other, one, other]) await pacer.takeTurn("create");

  expect(fleet.clock.now() - startedAt).toBeGreaterThanOrEqual(3 * 4_500);
});

test("Retry-After is honoured", async () => {
  const fleet = await pacedFleet();
  fleet.vast.faults.add({ operation: "show", reply: ERROR_REPLIES.throttledRetryAfter });

  await fleet.services.vast.show(1);

  expect(gapsOf(callsTo(fleet, "show"))).toEqual([10_000]);
});

test("429s in a row widen the gap, and a quiet spell narrows it again", async () => {
  const fleet = await pacedFleet();
  failAlways(fleet, "list", ERROR_REPLIES.throttledText);
  async function gapsOfListing(times) {
    fleet.vast.calls.length = 0;
    while (times-- > 0) await expect(fleet.services.vast.listPage(null)).rejects.toThrow(/429/);
    return gapsOf(callsTo(fleet, "list"));
  }

  expect(await gapsOfListing(2)).toEqual([1_050, 2_100, 4_200, 8_000, 8_000]);
  fleet.clock.advance(60_000);
  expect(await gapsOfListing(1)).toEqual([1_050, 2_100]);
});

test("a search and its quotes are reused, and dashboards cost no calls", async () => {
  const fleet = await quickFleet();
  const offer = fleet.vast.addOffer();
  fleet.vast.calls.length = 0;

  await Promise.all(all(5).map(() => fleet.api.query("offers.search", { workload: WORKLOAD })));
  await fleet.api.mutate("deploy.create", { offerId: offer.id, workload: WORKLOAD });
  await Promise.all([fleet.dashboard(), fleet.dashboard(), fleet.states(), fleet.status()]);

  expect(fleet.vast.calls.map((call) => call.operation)).toEqual(["search"]);
});

test("quotes wanted together share a call", async () => {
  const fleet = await quickFleet();
  const ids = all(10).map(() => fleet.vast.addOffer().id);

  const quotes = await Promise.all(
    ids.map((id) => fleet.services.market.quote(id, { diskGb: 8, interruptible: false })),
  );

  expect(quotes.map((quote) => quote.offer.id)).toEqual(ids);
  expect(callsTo(fleet, "search")).toHaveLength(1);
});
