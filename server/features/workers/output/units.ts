import { currentRate } from "../../../core/fleet/summary";

type Maker = Parameters<typeof currentRate>[0] & { workload: string | null };

export const unitOf = (workloads: readonly { name: string; unit: string }[], workload: string | null) =>
  workloads.find(({ name }) => name === workload)?.unit ?? "units";

/** Proofs and frames do not add up, so each unit has its own rate. An instance with no known rate has no say. */
export function ratesByUnit(running: readonly Maker[], unitFor: (workload: string | null) => string) {
  const rates = new Map<string, number>();
  for (const instance of running) {
    const [unit, rate] = [unitFor(instance.workload), currentRate(instance)];
    if (rate !== null) rates.set(unit, (rates.get(unit) ?? 0) + rate);
  }
  return Object.fromEntries(rates);
}
