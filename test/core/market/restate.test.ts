import { expect, test } from "vitest";
import { createEstimator } from "../../../server/core/market/estimate";

const rig = (machineId, gpuName = "RTX 4090") => ({ machineId, gpuName, numGpus: 1 });
const past = [
  ...Array.from({ length: 40 }, (_, index) => ({ ...rig(index), rate: index === 0 ? 120 : 100, revision: 1 })),
  { ...rig(50, "RTX 3090"), rate: 60, revision: 1 },
];
function rateAt(revision, results, machine) {
  const workload = { revision, dataGb: 0, minRate: null, maxCostPerUnit: null };
  return Math.round(createEstimator(results, workload, new Date()).expectedRate(machine).rate);
}

test("past rates stand until the present revision has one, and then count for less than it", () => {
  expect(rateAt(2, past, rig(99))).toBe(100);
  const results = [{ ...rig(1), rate: 50, revision: 2 }, ...past];
  const machines = [rig(1), rig(99), rig(0), rig(99, "RTX 3090")];
  expect(machines.map((machine) => rateAt(2, results, machine))).toEqual([50, 63, 76, 38]);
});

test("after a rollback, a slow canary's machine is not thought slow", () => {
  const results = [{ ...rig(77), rate: 50, revision: 2 }, ...past];
  expect(rateAt(1, results, rig(77))).toBe(99);
});
