import { HOUR } from "../../../lib/clock";
import { isRunning, type Worker } from "./capacity";

export const LOSS_MEMORY_MS = 72 * HOUR;

/**
 * A lost worker leaves the fleet under target for an hour. One loss, or one outage that takes many, is bad luck; after
 * a second, the largest worker's output is kept in reserve, as far as the operator's limit allows.
 */
export function spareRate(
  workers: readonly Worker[],
  lostAtMs: readonly number[],
  policy: { targetRate: number; maxSparePercent: number },
): number {
  if (lostAtMs.length < 2 || Math.max(...lostAtMs) - Math.min(...lostAtMs) < HOUR) return 0;
  const rates = workers.filter(isRunning).flatMap((worker) => worker.rate ?? []);
  const limit = (policy.targetRate * policy.maxSparePercent) / 100;
  // Spare capacity comes in whole workers, so a fleet of a few large ones keeps none.
  return rates.some((rate) => rate <= limit) ? Math.min(limit, Math.max(...rates)) : 0;
}
