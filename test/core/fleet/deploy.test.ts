import { describe, expect, test } from "vitest";
import { WORKLOAD } from "../../support/fleet";
import { all, callsTo, deployAutomatically, quickFleet } from "./support";

const create = (fleet, offerId, more = {}) =>
  fleet.api.mutate("deploy.create", { offerId, workload: WORKLOAD, ...more });

test("a deploy is saved before Vast hears of it, and rents with the worker's variables", async () => {
  const fleet = await quickFleet({ workload: { minRate: 40, diskGb: 100, env: { MODE: "fast" } } });
  const id = await fleet.request({ dph_total: 0.4, machine_id: 77 });
  expect(await fleet.instance(id)).toMatchObject({ state: "requested", vastId: null, machineId: 77, dphTotal: 0.4 });
  expect(callsTo(fleet, "create")).toEqual([]);

  await fleet.tick();

  const [rental] = fleet.vast.rentals();
  expect(await fleet.instance(id)).toMatchObject({
    state: "loading",
    vastId: rental.id,
    vastStatus: "running",
    label: rental.label,
  });
  expect(rental.body).toMatchObject({ image: "example/render:1", disk: 100, price: null });
  expect(rental.env).toMatchObject({ MODE: "fast", MIN_RATE: "40", VAST_MANAGER_URL: fleet.url });
});

test("a repeated requestId returns the same instance, at the same moment or later", async () => {
  const fleet = await quickFleet();
  const offer = fleet.vast.addOffer();
  const repeat = () => create(fleet, offer.id, { requestId: "once" });

  const replies = await Promise.all(all(5).map(repeat));
  await fleet.tick();

  expect([...replies, await repeat()]).toEqual(all(6, replies[0]));
  expect(fleet.vast.history()).toHaveLength(1);
});

test("of ten deploys of one offer, one goes out and the others hear that it is taken", async () => {
  const fleet = await quickFleet();
  const offer = fleet.vast.addOffer();

  const outcomes = await Promise.allSettled(all(10).map(() => create(fleet, offer.id)));
  await fleet.tick();

  expect(outcomes.flatMap((outcome) => outcome.reason ?? [])).toMatchObject(
    all(9, { code: "CONFLICT", message: expect.stringContaining("is taken") }),
  );
  expect(callsTo(fleet, "create")).toHaveLength(1);
});

test("a deploy that cannot work is refused with its cause, and saves nothing", async () => {
  const fleet = await quickFleet();
  await fleet.api.mutate("hosts.ban", { machineId: 13, reason: "flaky" });
  const offer = (fields) => fleet.vast.addOffer(fields).id;

  for (const [offerId, more, code, message] of [
    [999, {}, "NOT_FOUND", /no longer on the market/],
    [offer({ rentable: false }), {}, "NOT_FOUND", /no longer on the market/],
    [offer(), { workload: "nothing" }, "NOT_FOUND", /nothing/],
    [offer({ machine_id: 13 }), {}, "CONFLICT", /bad host: flaky/],
    [offer({ machine_id: 13 }), { machineId: 14 }, "CONFLICT", /bad host/],
    [offer({ dph_total: 2_000 }), { dphTotal: 0.1 }, "PRECONDITION_FAILED", /spend cap/],
    [offer({ dph_total: 0.5 }), { maxPrice: 0.4 }, "CONFLICT", /now costs \$0.500.*over the \$0.400/],
    [offer({ disk_space: 100 }), { diskGb: 200 }, "BAD_REQUEST", /100 GB of disk/],
    [offer({ min_bid: 0.2 }), { bid: 0.1 }, "BAD_REQUEST", /needs a bid of \$0.200/],
    [offer(), { diskGb: 1 }, "BAD_REQUEST", /diskGb/],
  ]) {
    await expect(create(fleet, offerId, more)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  }
  expect(await fleet.states()).toEqual([]);
});

test("a live deploy is refused while workers have no address to call", async () => {
  const fleet = await quickFleet({ env: { PUBLIC_URL: undefined, WORKER_LINK: "url" } });

  await expect(fleet.request()).rejects.toMatchObject({
    code: "PRECONDITION_FAILED",
    message: expect.stringContaining("PUBLIC_URL"),
  });
});

test("the benchmark gate is the deploy's, else the workload's, else derived from cost, else none", async () => {
  const fleet = await quickFleet();

  for (const [workload, deploy, dph, gate] of [
    [{ minRate: 40, maxCostPerUnit: 0.008 }, { minRate: 70 }, 0.45, 70],
    [{ minRate: 40, maxCostPerUnit: 0.008 }, { minRate: 0 }, 0.45, 0],
    [{ minRate: 40, maxCostPerUnit: 0.008 }, {}, 0.45, 40],
    [{ minRate: null, maxCostPerUnit: 0.008 }, {}, 0.45, 57],
    [{ minRate: null, maxCostPerUnit: 0.008 }, {}, 0.56, 70],
    [{ minRate: null, maxCostPerUnit: null }, {}, 0.45, null],
  ]) {
    await fleet.api.mutate("workloads.save", { name: WORKLOAD, image: "example/render:1", ...workload });
    const worker = await fleet.rent({ dph_total: dph }, deploy);

    expect((await worker.report("register")).minRate).toBe(gate);
    expect(fleet.vast.rental(worker.vastId).env.MIN_RATE).toBe(String(gate ?? 0));
  }
});

describe("offers that Vast returns although they break the filter", () => {
  const options = { simulator: { quirks: { searchIgnoresFilter: true } }, workload: { filter: "num_gpus>=2" } };

  test("are left out of a search", async () => {
    const fleet = await quickFleet(options);
    const [, wanted] = [1, 2].map((num_gpus) => fleet.vast.addOffer({ num_gpus }));

    const { offers } = await fleet.api.query("offers.search", { workload: WORKLOAD });

    expect(offers).toMatchObject([{ id: wanted.id, numGpus: 2, badHost: false, knownRate: null }]);
  });

  test("are not rented automatically, though an operator may pick one", async () => {
    const fleet = await quickFleet(options);

    await expect(deployAutomatically(fleet, { num_gpus: 1 })).rejects.toThrow(/breaks the filter/);
    await fleet.rent({ num_gpus: 1 });
    expect(fleet.vast.rentals()).toHaveLength(1);
  });
});

test("a search finds the one offer with room for the disk behind any number of cheaper ones", async () => {
  const fleet = await quickFleet({ workload: { diskGb: 250 } });
  for (const _ of all(600)) fleet.vast.addOffer({ dph_total: 0.1, disk_space: 50 });
  const roomy = fleet.vast.addOffer({ dph_total: 0.5, disk_space: 250 });

  expect((await fleet.api.query("offers.search", { workload: WORKLOAD })).offers).toMatchObject([{ id: roomy.id }]);
});

test("a saved deploy or kill reaches Vast without waiting for a tick", async () => {
  const fleet = await quickFleet({ realTime: true, env: { MONITOR_CRON: "0 0 1 1 *" } });

  const { id } = await fleet.rent();
  await fleet.api.mutate("instances.kill", { id });

  await expect.poll(async () => (await fleet.instance(id)).teardown).toBe("confirmed");
  expect(fleet.vast.history()).toMatchObject([{ destroyedAt: expect.any(Date) }]);
});

describe("a deploy that waited longer than its quote lasts", () => {
  test.each([
    ["is rented at a slightly higher price", 0.42, { state: "loading", dphTotal: 0.42 }],
    ["is dropped at a much higher price", 0.6, { state: "killed", killReason: expect.stringMatching(/price rose/) }],
    ["is dropped if the offer has gone", null, { state: "killed", teardown: "confirmed" }],
  ])("%s", async (_, price, outcome) => {
    const fleet = await quickFleet();
    const id = await fleet.request({ id: 5, machine_id: 6, dph_total: 0.4 });
    if (price) fleet.vast.addOffer({ id: 5, machine_id: 6, dph_total: price });
    else fleet.vast.removeOffer(5);

    fleet.clock.advance(61_000);
    await fleet.tick();

    expect(await fleet.instance(id)).toMatchObject(outcome);
    expect(callsTo(fleet, "create")).toHaveLength(outcome.state === "loading" ? 1 : 0);
  });
});
