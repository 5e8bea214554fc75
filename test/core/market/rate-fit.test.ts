import { expect, it } from "vitest";
import { createEstimator } from "../../../server/core/market/estimate";
import { fitRates } from "../../../server/core/market/rate-fit";

const kind = (gpuName, numGpus, rate, machines = 3) => ({ gpuName, numGpus, rate, machines });
const listed = (gpuName, dlperf, numGpus = 1) => ({ gpuName, numGpus, dlperf });

it("learns from one GPU how little a workload gains from more of another", () => {
  const guess = (kinds) => fitRates([kind("B", 1, 50), ...kinds], [])(listed("B", null, 4)).byCount;
  expect(guess([])).toBeGreaterThan(170);
  expect(guess([kind("A", 1, 30), kind("A", 8, 33)])).toBeLessThan(70);
});

it("guesses an unmeasured GPU from dlperf, the lower the less that has mattered", () => {
  const offers = [listed("A", 20), listed("B", 200, 2)];
  const guess = (rate) => fitRates([kind("A", 1, rate), kind("B", 1, 50)], offers)(listed("C", 300));
  expect(guess(10)).toMatchObject({ byCount: null });
  expect(guess(10).byDlperf).toBeGreaterThan(80);
  expect(guess(50).byDlperf / 50).toBeLessThan(guess(10).byDlperf / Math.sqrt(10 * 50));
});

it("guesses nothing without a measurement above zero", () => {
  const guesses = fitRates([kind("A", 1, 0, 1)], [listed("A", 20)])(listed("A", 40, 2));
  expect(guesses).toEqual({ byCount: null, byDlperf: null });
});

it("does not let one slow machine speak for its size", () => {
  const run = (machineId, numGpus, rate) => ({ gpuName: "A", machineId, numGpus, rate });
  const workload = { dataGb: 0, minRate: null, maxCostPerUnit: null };
  const { expectedRate } = createEstimator([run(1, 1, 50), run(2, 1, 50), run(3, 2, 45)], workload, new Date(0));
  expect([3, 4].map((id) => expectedRate(run(id, 2)).rate)).toEqual([45, null]);
});
