/** What a worker is told in place of a gate that it does not have. */
export const NO_GATE = 0;

/** The rate that a rental at this price must reach, or null if the workload asks for none or the price is unknown. */
export function benchmarkGate(
  workload: { minRate: number | null; maxCostPerUnit: number | null },
  dphTotal: number | null,
): number | null {
  if (workload.minRate !== null) return workload.minRate;
  if (workload.maxCostPerUnit === null || dphTotal === null) return null;
  // Without the tolerance, float error makes 0.56 / 0.008 need 71.
  return Math.ceil(dphTotal / workload.maxCostPerUnit - 1e-9);
}

/** Why no rental could pass its gate, or null. A start-up script of one's own reports a rate in its own way. */
export function missingBenchmark(workload: {
  minRate?: number | null;
  maxCostPerUnit?: number | null;
  onstart?: string | null;
  commands?: { benchmark?: string };
}): string | null {
  const { minRate, maxCostPerUnit, onstart, commands } = workload;
  if (!(minRate ?? maxCostPerUnit) || onstart?.trim() || commands?.benchmark?.trim()) return null;
  const gate = minRate ? "minimum rate" : "max cost per unit";
  return `Every rental will fail: there is a ${gate}, but no benchmark command. Add one, or clear the ${gate}.`;
}
