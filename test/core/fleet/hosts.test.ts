import { describe, expect, test } from "vitest";
import { ban } from "../../../server/core/fleet/ban";
import { HOUR } from "../../../server/lib/clock";
import { WORKLOAD } from "../../support/fleet";
import { bannedMachines, hostRecord, order, PAST_GRACE, quickFleet, stateOf } from "./support";

const MACHINE = { machine_id: 7 };

async function benchmark(fleet, rate, offer = {}, deploy = {}) {
  const worker = await fleet.rent(offer, deploy);
  await worker.report("register");
  await worker.report("paramsDone");
  await worker.report("benchDone", { rate });
  return fleet.instance(worker.id);
}

async function asOffered(fleet, fields, search = {}) {
  const { id } = fleet.vast.addOffer(fields);
  const { offers } = await fleet.api.query("offers.search", { ...search, fresh: true });
  return offers.find((offer) => offer.id === id);
}

describe("an operator's ban", () => {
  test("kills our instances on that machine, and nothing else", async () => {
    const fleet = await quickFleet();
    const stranger = fleet.vast.addRental(MACHINE);
    const [running, stopped] = await fleet.runMany(2, { offer: MACHINE });
    await order(fleet, "stop", stopped);
    const elsewhere = await fleet.run();

    const reply = await fleet.api.mutate("hosts.ban", { machineId: 7, reason: "overheats" });
    await fleet.pass(PAST_GRACE);

    expect(reply).toEqual({ killed: [running.id, stopped.id] });
    expect((await fleet.instance(running.id)).killReason).toBe("Machine 7 is a bad host: overheats");
    expect(fleet.vast.rentals().map((rental) => rental.id)).toEqual([stranger.id, elsewhere.vastId]);
  });

  test("marks the machine's offers and blocks them until it is lifted", async () => {
    const fleet = await quickFleet();
    await fleet.api.mutate("hosts.ban", { machineId: 7, reason: "overheats" });
    fleet.clock.advance(1_000 * HOUR);
    expect(await asOffered(fleet, MACHINE)).toMatchObject({ badHost: true, banReason: "overheats" });
    await expect(fleet.request(MACHINE)).rejects.toMatchObject({ code: "CONFLICT" });

    await fleet.api.mutate("hosts.unban", { machineId: 7 });
    await fleet.api.mutate("hosts.unban", { machineId: 7 });

    await expect(fleet.request(MACHINE)).resolves.toBe(1);
    expect(await fleet.events({ types: ["host"] })).toMatchObject([{ action: "banned" }, { action: "unbanned" }]);
  });

  test("is not shortened by an automatic one", async () => {
    const fleet = await quickFleet();
    await fleet.api.mutate("hosts.ban", { machineId: 7 });

    await ban(fleet.services, { kind: "agent" }, [{ machineId: 7 }]);

    expect((await fleet.api.query("hosts.bans")).bans).toMatchObject([{ automatic: false, expiresAt: null }]);
  });
});

describe("an automatic ban", () => {
  test("follows a failed benchmark, blocks only new rentals, and expires", async () => {
    const fleet = await quickFleet({ workload: { minRate: 40 }, settings: { autoBanHours: 2 } });
    const neighbour = await fleet.run({ offer: MACHINE });

    await benchmark(fleet, 10, MACHINE);
    await fleet.pass(PAST_GRACE);

    expect(await stateOf(fleet, neighbour)).toBe("running");
    await order(fleet, "stop", neighbour);
    expect(await order(fleet, "start", neighbour)).toMatchObject({ state: "loading" });
    await expect(fleet.request(MACHINE)).rejects.toMatchObject({ code: "CONFLICT" });
    fleet.clock.advance(2 * HOUR);
    expect(await bannedMachines(fleet)).toEqual([]);
    await expect(fleet.request(MACHINE)).resolves.toBe(3);
  });

  test("is not given when autoBanHours is 0", async () => {
    const fleet = await quickFleet({ workload: { minRate: 40 }, settings: { autoBanHours: 0 } });

    expect((await benchmark(fleet, 10)).state).toBe("killed");
    expect(await bannedMachines(fleet)).toEqual([]);
  });

  test("is not given for an instance that had worked, though its failure is recorded", async () => {
    const fleet = await quickFleet();
    const worker = await fleet.run();

    await worker.report("failed", { reason: "Xid 79" });

    expect(await bannedMachines(fleet)).toEqual([]);
    expect(await hostRecord(fleet)).toMatchObject([{ failure: "The worker failed: Xid 79" }, { rate: 50 }]);
  });
});

test("an offer's known rate is its machine's latest, for that GPU model, count and workload", async () => {
  const fleet = await quickFleet({ workload: { minRate: 40 }, simulator: { quirks: { slicesOverlap: false } } });
  await fleet.api.mutate("workloads.save", { name: "other", image: "example/other:1" });
  await benchmark(fleet, 60, MACHINE);
  await benchmark(fleet, 30, MACHINE);

  for (const [offer, workload, knownRate] of [
    [MACHINE, WORKLOAD, 30],
    [MACHINE, undefined, 30],
    [MACHINE, "other", null],
    [{ ...MACHINE, num_gpus: 2 }, WORKLOAD, null],
    [{ ...MACHINE, gpu_name: "RTX 3090" }, WORKLOAD, null],
    [{ machine_id: 8 }, WORKLOAD, null],
  ]) {
    expect((await asOffered(fleet, offer, { workload })).knownRate).toBe(knownRate);
  }
});

describe("a benchmark", () => {
  test("far above like hardware passes, but is flagged and not advertised", async () => {
    const fleet = await quickFleet();
    for (const rate of [50, 60]) await benchmark(fleet, rate);

    expect(await benchmark(fleet, 500, MACHINE)).toMatchObject({ state: "bench_done", rateSuspect: true });
    expect((await asOffered(fleet, MACHINE)).knownRate).toBeNull();
  });

  test.each([
    ["somewhat above like hardware", [[50], [60]], 100],
    ["with one peer to go by", [[50]], 500],
    [
      "far above one other machine, however often that was measured",
      [
        [50, MACHINE],
        [50, MACHINE],
      ],
      500,
    ],
    [
      "far above other hardware",
      [
        [50, { num_gpus: 2 }],
        [50, { gpu_name: "RTX 3090" }],
      ],
      500,
    ],
    [
      "far above machines that failed theirs",
      [
        [5, {}, { minRate: 40 }],
        [6, {}, { minRate: 40 }],
      ],
      60,
    ],
    ["that most like hardware has come to match", [[5], [6], [60], [61], [62]], 60],
  ])("%s is believed", async (_, peers, rate) => {
    const fleet = await quickFleet();
    for (const peer of peers) await benchmark(fleet, ...peer);

    expect((await benchmark(fleet, rate)).rateSuspect).toBe(false);
  });
});
