import { HOUR } from "../../../lib/clock";
import { median } from "../../../lib/median";
import { isActive, isBooting, type Worker } from "./capacity";

/** Spare capacity comes in whole workers, so the limit covers one that is a little larger. */
const COVERED_BEYOND_LIMIT = 1.2;
/** Of the target. Measured rates wobble, so a fleet that only just makes it is often short. */
const WOBBLE_MARGIN = 0.03;
/** In a smaller fleet the margin would cost a large share more, in whole workers. */
const FEWEST_FOR_A_MARGIN = 4;

/**
 * A lost worker leaves the fleet under target for an hour. One loss, or one outage that takes many, is bad luck; after
 * a second, a typical worker's output is kept in reserve, if the operator's limit covers most of them.
 */
export function spareRate(
  workers: readonly Worker[],
  lostAtMs: readonly number[],
  policy: { targetRate: number; maxSparePercent: number },
): number {
  const rates = workers.filter(isActive).flatMap((worker) => worker.rate ?? []);
  const limit = (policy.targetRate * policy.maxSparePercent) / 100;
  const covered = rates.filter((rate) => rate <= limit * COVERED_BEYOND_LIMIT);
  const wobbles = rates.length >= FEWEST_FOR_A_MARGIN && workers.some(({ rateSource }) => rateSource === "live");
  const margin = wobbles ? policy.targetRate * WOBBLE_MARGIN : 0;
  const keepsLosing = lostAtMs.length >= 2 && Math.max(...lostAtMs) - Math.min(...lostAtMs) >= HOUR;
  // Of many boots one is likely to fail, and its replacement would come an hour late.
  const isStarting = lostAtMs.length > 0 && workers.filter(isBooting).length > rates.length / 2;
  if (isStarting && covered.length > 0) return limit;
  const reserve = keepsLosing && covered.length > rates.length / 2 ? median(covered) : null;
  return Math.min(limit, Math.max(margin, reserve ?? 0));
}
