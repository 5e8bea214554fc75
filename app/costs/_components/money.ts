import { formatMoney } from "@/app/_lib/format";
import type { Outputs } from "@/app/_lib/trpc";

export type CostReport = Outputs["costs"]["report"];

/** Cents, or tenths of one for a small amount. */
export const formatCost = (dollars: number) => formatMoney(dollars, dollars > 0 && dollars < 0.1 ? 3 : 2);

export const lostOf = ({ failedBoots, failedBenchmarks, stoppedDisks, idle }: CostReport["totals"]) =>
  failedBoots + failedBenchmarks + stoppedDisks + idle;
