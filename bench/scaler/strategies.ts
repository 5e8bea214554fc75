import { allKnowing } from "./all-knowing";
import { byHand, cheapestFirst, mostDlperfPerDollar } from "./baselines";
import { scaler } from "./scaler";
import type { Strategy } from "./simulate";

export const STRATEGIES = {
  cheapest: byHand(cheapestFirst),
  "cheapest+spare": byHand(cheapestFirst, { sparePercent: 10 }),
  "cheapest+bids": byHand(cheapestFirst, { interruptible: true }),
  dlperf_usd: byHand(mostDlperfPerDollar),
  "dlperf_usd+spare": byHand(mostDlperfPerDollar, { sparePercent: 10 }),
  scaler: scaler(),
  "scaler-spare": scaler({ maxSparePercent: 0 }),
  knowing: allKnowing(),
} satisfies Record<string, Strategy>;
export type StrategyName = keyof typeof STRATEGIES;

/** Each pair is compared market by market. */
export const COMPARISONS: [StrategyName, StrategyName][] = [
  ["scaler", "cheapest"],
  ["scaler", "dlperf_usd"],
  ["scaler", "cheapest+spare"],
  ["scaler", "dlperf_usd+spare"],
  ["scaler", "knowing"],
  ["scaler-spare", "cheapest"],
  ["knowing", "cheapest"],
];
