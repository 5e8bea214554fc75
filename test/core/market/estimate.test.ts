import { describe, expect, it } from "vitest";
import { createEstimator } from "../../../server/core/market/estimate";

const cuzk = { dataGb: 100, minRate: null, maxCostPerUnit: 0.008 };
const rtx = { gpuName: "RTX 4090", numGpus: 1 };
const offer = (more = {}) => ({ ...rtx, machineId: 1, dphTotal: 0.3, inetDown: 800, reliability: 0.99, ...more });
const result = (machineId, rate, more = {}) => ({ ...rtx, machineId, rate, ...more });
const estimate = (results, more = {}) => createEstimator(results, cuzk).estimate(offer(more));

describe("the expected rate", () => {
  it("comes from the machine, else the hardware, else is unknown", () => {
    const results = [result(1, 44), result(2, 50), result(3, 60)];
    expect(estimate(results)).toMatchObject({ rate: 44, basis: "machine" });
    expect(estimate(results, { machineId: 9 })).toMatchObject({ rate: 50, basis: "hardware", samples: 3 });
    expect(estimate(results, { numGpus: 2 })).toMatchObject({ rate: null, basis: "unknown", costPerUnit: null });
  });

  it("gives a much-rented machine one vote", () => {
    const results = [result(2, 20), result(2, 20), result(2, 20), result(3, 50), result(4, 55)];
    expect(estimate(results).rate).toBe(50);
  });

  it("ignores suspect rates and failures", () => {
    const results = [result(1, 9000, { suspect: true }), result(1, null), result(2, 50)];
    expect(estimate(results)).toMatchObject({ rate: 50, basis: "hardware" });
  });

  it("matches hardware however its name is spelled", () => {
    expect(estimate([result(2, 50, { gpuName: "rtx_4090" })]).rate).toBe(50);
  });
});

describe("the all-in cost", () => {
  const known = [result(1, 50)];

  it("counts the download and the boot", () => {
    const free = estimate(known, { inetDownCost: 0 });
    const metered = estimate(known, { inetDownCost: 0.02 });
    expect(metered.downloadCost).toBeCloseTo(2);
    expect(free.bootHours * 60).toBeCloseTo(5 + 16.67 + 30, 1);
    expect(free.costPerUnit).toBeGreaterThan(0.3 / 50);
    expect(metered.costPerUnit).toBeGreaterThan(free.costPerUnit + 2 / 48 / 50);
  });

  it("rises with past failures, low reliability and a close gate", () => {
    const base = estimate(known).failureChance;
    expect(estimate([...known, result(1, null)]).failureChance).toBeGreaterThan(base);
    expect(estimate(known, { reliability: 0.8 }).failureChance).toBeGreaterThan(base);
    expect(estimate(known, { dphTotal: 0.4 }).failureChance).toBeGreaterThan(0.5);
  });
});

describe("warnings", () => {
  const five = [1, 2, 3, 4, 5].map((id) => result(id, 50 + id));

  it("has none for a sound offer, measured or not", () => {
    expect(estimate(five).warnings).toEqual([]);
    expect(estimate([], { inetDown: null }).warnings).toEqual([]);
  });

  it("names a gate that the machine, its hardware or any GPU cannot reach", () => {
    expect(estimate(five, { dphTotal: 0.9 }).warnings[0]).toMatch(/113 an hour.*this machine measured 51/);
    expect(estimate(five, { dphTotal: 0.9, machineId: 9 }).warnings[0]).toMatch(/1× RTX 4090 typically makes 53/);
    expect(estimate(five, { dphTotal: 0.9, gpuName: "A40" }).warnings[0]).toMatch(/fastest GPUs.*55/);
  });

  it("does not condemn hardware for one slightly slow machine", () => {
    expect(estimate([result(2, 34)]).warnings).toEqual([]);
  });

  it("names a link too slow for the deadline", () => {
    expect(estimate([], { inetDown: 100 }).warnings).toEqual([
      "Fetching 100 GB at 100 Mb/s takes 133 minutes; the deadline is 90.",
    ]);
    const patient = createEstimator([], { ...cuzk, deadlines: { registered: 3 * 3600 } });
    expect(patient.estimate(offer({ inetDown: 100 })).warnings).toEqual([]);
  });

  it("names a machine that has only ever failed", () => {
    expect(estimate([result(1, null), result(1, null)]).warnings[0]).toMatch(/All 2 earlier rentals/);
  });
});
