/** The rate that a rental at this price must reach, or null if the workload asks for none. */
export function benchmarkGate(
  workload: { minRate: number | null; maxCostPerUnit: number | null },
  dphTotal: number,
): number | null {
  if (workload.minRate !== null) return workload.minRate;
  if (workload.maxCostPerUnit === null) return null;
  // Without the tolerance, float error makes 0.56 / 0.008 need 71.
  return Math.ceil(dphTotal / workload.maxCostPerUnit - 1e-9);
}
