import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createMarket } from "../../../../bench/scaler/market";
import { simulate } from "../../../../bench/scaler/simulate";
import { STRATEGIES } from "../../../../bench/scaler/strategies";
import { createEstimator } from "../../../../server/core/market/estimate";
import { deliveredRate } from "../../../../server/features/autopilot/scaler/capacity";
import { plan } from "../../../../server/features/autopilot/scaler/plan";
import { spareRate } from "../../../../server/features/autopilot/scaler/spare";
import { HOUR } from "../../../../server/lib/clock";

const rtx = { gpuName: "RTX 4090", numGpus: 1 };
const history = [901, 902, 903].map((machineId) => ({ ...rtx, machineId, rate: 50 }));
const workload = { dataGb: 100, minRate: 20, maxCostPerUnit: null };

const worker = (id, more = {}) => ({
  ...rtx,
  ...{ id, name: `#${id}`, machineId: 500 + id, hostId: 500 + id, state: "running", dph: 0.4, rate: 50 },
  ...{ rateSource: "benchmark", pinned: false, degraded: false, ...more },
});
const booting = (id, more = {}) => worker(id, { state: "registered", rateSource: "expected", ...more });
const offer = (id, more = {}) => ({
  ...rtx,
  offerId: id,
  machineId: id,
  hostId: id,
  dphTotal: 0.4,
  inetDown: 900,
  ...more,
});
const market = (length = 12) => Array.from({ length }, (_, index) => offer(index + 1));

function decide({ target, min = 0, offers = market(), results = history, ...more }) {
  const { estimate, kinds } = createEstimator(results, workload);
  return plan({
    need: { rate: target, instances: min },
    workers: [],
    candidates: offers.map((each) => ({ ...each, estimate: estimate(each) })),
    room: { dph: 100, instances: 100 },
    kinds,
    spareRate: 0,
    grow: true,
    rentalsBlocked: null,
    removalsBlocked: null,
    ...more,
  });
}
const steps = (input) => decide(input).actions.map((action) => `${action.kind} ${action.offerId ?? action.instanceId}`);

describe("renting", () => {
  it("covers the target at once, without overshoot", () => {
    expect(steps({ target: 200 })).toEqual(["rent 1", "rent 2", "rent 3", "rent 4"]);
  });

  it("counts booting workers, but not draining or stopped ones", () => {
    const workers = [worker(1), booting(2), worker(3, { state: "draining" }), worker(4, { state: "stopped" })];
    expect(steps({ target: 150, workers })).toEqual(["rent 1"]);
  });

  it("buys the cheapest work, not the cheapest hour", () => {
    const offers = [
      offer(1, { dphTotal: 0.3 }),
      offer(2, { dphTotal: 0.35 }),
      offer(3, { dphTotal: 0.33, inetDownCost: 0.05 }),
    ];
    const results = [...history, { ...rtx, machineId: 1, rate: 25 }];
    expect(steps({ target: 50, offers, results })).toEqual(["rent 2"]);
  });

  it("does not fill a small gap with a huge machine", () => {
    const results = [...history, { ...rtx, numGpus: 8, machineId: 2, rate: 400 }];
    const offers = [offer(1), offer(2, { numGpus: 8, dphTotal: 2.4 })];
    expect(steps({ target: 50, offers, results })).toEqual(["rent 1"]);
    expect(steps({ target: 400, offers, results })).toEqual(["rent 2"]);
  });

  it("skips an offer that is expected to fail, and says so", () => {
    expect(decide({ target: 50, offers: [offer(1, { inetDown: 100 })] })).toEqual({
      actions: [],
      obstacle: expect.stringMatching(/likely to pass/),
    });
  });

  it("spreads over hosts, and takes one offer per machine", () => {
    const offers = [offer(1), offer(2, { hostId: 1 }), offer(3, { machineId: 1 }), offer(4, { dphTotal: 0.42 })];
    expect(steps({ target: 100, offers })).toEqual(["rent 1", "rent 4"]);
  });

  it("rents only a few trials of unmeasured hardware, then waits", () => {
    const first = decide({ target: 1000, results: [] });
    expect(first.actions.map((action) => action.reason)).toEqual(Array(3).fill(expect.stringMatching(/a trial/)));
    expect(first.obstacle).toMatch(/trials come first/);
    const workers = [1, 2, 3].map((id) => booting(id, { rate: null, rateSource: "guess" }));
    expect(steps({ target: 1000, results: [], workers })).toEqual([]);
  });

  it("stops at a limit, and names it", () => {
    const short = decide({ target: 500, room: { dph: 1, instances: 9 } });
    expect([short.actions.length, short.obstacle]).toEqual([2, expect.stringMatching(/leaves \$0.20\/h/)]);
    expect(decide({ target: 500, room: { dph: 9, instances: 1 } }).obstacle).toMatch(/limit on instances/);
  });

  it("keeps the minimum size when nothing is needed", () => {
    expect(steps({ target: 0, min: 1, offers: [offer(1), offer(2, { dphTotal: 0.3 })] })).toEqual(["rent 2"]);
  });
});

describe("removing", () => {
  const three = [worker(1), worker(2, { dph: 0.43 }), worker(3, { dph: 0.42 })];

  it("drains the dearest first, and never a pinned worker", () => {
    expect(steps({ target: 50, workers: three })).toEqual(["drain 2", "drain 3"]);
    expect(steps({ target: 100, workers: three.with(1, { ...three[1], pinned: true }) })).toEqual(["drain 3"]);
  });

  it("shrinks to the minimum, cancelling booting workers first", () => {
    expect(steps({ target: 0, min: 1, workers: [...three, booting(4)] })).toEqual(["cancel 4", "drain 2", "drain 3"]);
  });

  it("removes nothing while removals are blocked", () => {
    expect(decide({ target: 0, workers: three, removalsBlocked: "Demand is unknown" })).toEqual({
      actions: [],
      obstacle: "Demand is unknown, so nothing is rented or removed.",
    });
  });

  it("does not drain on a slim surplus of live rates", () => {
    const workers = [1, 2, 3].map((id) => worker(id, { rate: 52, rateSource: "live" }));
    expect(steps({ target: 100, workers })).toEqual([]);
  });

  it.each([
    ["dear", { dph: 0.8 }],
    ["degraded", { degraded: true, rate: 25 }],
  ])("lets a %s worker go only once its replacement runs", (_, fault) => {
    const workers = [worker(1), worker(2, fault)];
    expect(steps({ target: 100, workers })).toEqual(["rent 1"]);
    expect(steps({ target: 100, workers: [...workers, booting(3)] })).toEqual([]);
    expect(steps({ target: 100, workers: [...workers, worker(3)] })).toEqual(["drain 2"]);
  });

  it("does not swap for a small saving", () => {
    expect(steps({ target: 100, workers: [worker(1), worker(2, { dph: 0.44 })] })).toEqual([]);
  });
});

describe("swapping", () => {
  const double = { ...rtx, numGpus: 2 };
  const results = [...history, ...[911, 912].map((machineId) => ({ ...double, machineId, rate: 100 }))];
  const workers = [1, 2, 3, 4].map((id) => worker(id));

  it("replaces several small workers by a larger one that is cheaper per unit", () => {
    const offers = [offer(1, { ...double, dphTotal: 0.6 })];
    expect(decide({ target: 200, workers, offers, results }).actions).toMatchObject([
      { offerId: 1, reason: expect.stringMatching(/replaces #4, .* and instance 3, once/) },
    ]);
    const after = [...workers, worker(5, { dph: 0.6, rate: 100 })];
    expect(steps({ target: 200, workers: after, offers: [], results })).toEqual(["drain 4", "drain 3"]);
  });

  it("does not where the head count would keep them", () => {
    const offers = [offer(1, { ...double, dphTotal: 0.6 })];
    expect(steps({ target: 200, min: 4, workers, offers, results })).toEqual([]);
  });

  it("rents nothing that the next plan would cancel", () => {
    const offers = [1, 2].map((id) => offer(id, { ...double, dphTotal: 0.5 }));
    const fleet = [...workers, booting(5, { dph: 0.1, rate: 10, pinned: true })];
    expect(steps({ target: 200, workers: fleet, offers, results })).toEqual([]);
  });

  it("pays a little more for a machine that stays up", () => {
    const offers = [offer(1, { reliability: 0.95 }), offer(2, { reliability: 0.999, dphTotal: 0.44 })];
    expect(steps({ target: 50, offers })).toEqual(["rent 2"]);
  });
});

it("fills a gap with an unmeasured GPU whose dlperf promises more, and says so", () => {
  const offers = (dphTotal) => [offer(1, { dlperf: 96 }), offer(2, { gpuName: "RTX 5090", dlperf: 160, dphTotal })];
  expect(decide({ target: 70, offers: offers(0.45) }).actions).toMatchObject([
    { offerId: 2, trial: true, reason: expect.stringMatching(/Its dlperf suggests 71\/h/) },
  ]);
  expect(steps({ target: 50, offers: offers(0.7) })).toEqual(["rent 1"]);
});

describe("the spare", () => {
  const ten = Array.from({ length: 10 }, (_, id) => worker(id));
  const policy = { targetRate: 500, maxSparePercent: 15 };

  it("is kept after repeated losses, not after one outage", () => {
    expect(spareRate(ten, [0, 5 * HOUR], policy)).toBe(50);
    expect(spareRate(ten, [0, 1000, 2000], policy)).toBe(0);
    expect(steps({ target: 500, workers: ten, spareRate: 50 })).toEqual(["rent 1"]);
  });

  it("is a typical worker's output, and a small margin while rates only wobble", () => {
    expect(spareRate([...ten, worker(10, { rate: 200 })], [0, 5 * HOUR], policy)).toBe(50);
    expect(spareRate([...ten, worker(10, { rateSource: "live" })], [], policy)).toBe(15);
  });

  it("is the whole limit while most of a fleet that has lost a worker is booting", () => {
    const starting = ten.map(({ id }) => booting(id));
    expect([[], [0]].map((losses) => spareRate(starting, losses, policy))).toEqual([0, 75]);
  });

  it("is not kept when one worker is more than the limit", () => {
    expect(spareRate(ten, [0, 5 * HOUR], { ...policy, targetRate: 100 })).toBe(0);
  });
});

describe("any plan", () => {
  const price = fc.integer({ min: 10, max: 90 }).map((cents) => cents / 100);
  const anyWorker = fc.record({
    state: fc.constantFrom("running", "running", "loading", "draining", "stopped"),
    dph: price,
    rate: fc.integer({ min: 0, max: 120 }),
    pinned: fc.boolean(),
    degraded: fc.constantFrom(false, false, true),
  });
  const anyInput = fc.record({
    target: fc.integer({ min: 0, max: 400 }),
    workers: fc.array(anyWorker, { maxLength: 12 }).map((all) => all.map((each, id) => worker(id, each))),
    offers: fc
      .array(fc.record({ dphTotal: price, numGpus: fc.constantFrom(1, 1, 2) }), { maxLength: 12 })
      .map((all) => all.map((each, id) => offer(id + 1, each))),
    results: fc.constant([...history, ...history.map((run) => ({ ...run, numGpus: 2, rate: 90 }))]),
    room: fc.record({ dph: price.map((dph) => dph * 3), instances: fc.nat(6) }),
  });
  const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);

  it("keeps the target and the limits, whatever the order of its input", () => {
    const property = fc.property(anyInput, (input) => {
      const { actions } = decide(input);
      const rentals = actions.filter((action) => action.kind === "rent");
      const removed = input.workers.filter(({ id }) => actions.some((action) => action.instanceId === id));
      const running = input.workers.filter(({ state }) => state === "running");
      const left = running.filter((each) => !removed.includes(each));
      if (left.length < running.length) expect(sum(left, "rate")).toBeGreaterThanOrEqual(input.target);
      expect(removed.filter((each) => each.pinned)).toEqual([]);
      expect(sum(rentals, "dph")).toBeLessThanOrEqual(input.room.dph + 1e-6);
      expect(rentals.length).toBeLessThanOrEqual(input.room.instances);
      expect(steps({ ...input, workers: input.workers.toReversed(), offers: input.offers.toReversed() })).toEqual(
        steps(input),
      );
    });
    fc.assert(property, { seed: 6, numRuns: 400 });
  });

  it("settles on a market that holds still", () => {
    const property = fc.property(anyInput, ({ target, workers, offers, results }) => {
      let fleet = workers.map((each) => ({ ...each, state: "running" }));
      let left = offers;
      const drained = [];
      for (let round = 0; round < 30; round++) {
        const { actions } = decide({ target, workers: fleet, offers: left, results });
        if (actions.length === 0) return;
        for (const action of actions) {
          if (action.kind === "rent") {
            fleet.push(
              worker(100 + action.offerId, {
                dph: action.dph,
                rate: action.rate,
                machineId: action.offerId,
                hostId: action.offerId,
              }),
            );
            left = left.filter((each) => each.offerId !== action.offerId);
          } else {
            drained.push(action.instanceId);
            fleet = fleet.filter(({ id }) => id !== action.instanceId);
            if (action.instanceId > 100) left = [...left, offers[action.instanceId - 101]];
          }
        }
      }
      throw new Error(`Still flapping after draining ${drained}`);
    });
    fc.assert(property, { seed: 6, numRuns: 400 });
  });

  it("buys work more cheaply than cheapest-first over a simulated day", async () => {
    const day = createMarket(1, 1, 600);
    const [ours, naive] = [await simulate(day, STRATEGIES.scaler), await simulate(day, STRATEGIES.cheapest)];
    expect(ours.costPerUnit).toBeLessThan(naive.costPerUnit);
    expect(ours.timeAtTarget).toBeGreaterThan(0.85);
  });
});

describe("noise in a measured rate", () => {
  const fleet = (measured) =>
    [0.2, 0.4, 0.45, 0.6].map((dph, at) => worker(at + 1, { dph, ...deliveredRate(50, at === 0 ? measured : 50) }));

  it.each([
    [50.1, ["drain 4"]],
    [49.9, ["drain 4"]],
    [47, []],
  ])("of %f on the cheapest worker never has it drained", (measured, expected) => {
    expect(steps({ target: 145, workers: fleet(measured), offers: [] })).toEqual(expected);
  });

  it("does not keep many small workers waiting behind a large one", () => {
    const small = [2, 3, 4, 5].map((id) => worker(id, { dph: 0.1, rate: 24.5, rateSource: "live" }));
    const workers = [worker(1, { dph: 1, rate: 100 }), ...small];
    expect(steps({ target: 100, workers, offers: [] })).toEqual(["drain 5", "drain 4", "drain 3", "drain 2"]);
  });
});

it.each([
  [[], /3 trials come first/],
  [Array(3).fill("registered"), /Waiting for the trial rentals/],
  [Array(3).fill("running"), /report no rate.*benchmark or a counter/],
])("with trials in %j, the plan says what they wait for", (states, reason) => {
  const workers = states.map((state, at) => worker(at + 1, { state, rate: null, rateSource: "guess" }));
  expect(decide({ target: 500, results: [], workers }).obstacle).toMatch(reason);
});
