import { formatCostPerUnit, formatRate, plural } from "@/app/_lib/format";
import type { Outputs } from "@/app/_lib/trpc";
import type { Estimate } from "@/server/core/market/estimate";

export type Offer = Outputs["offers"]["search"]["offers"][number];

/** An offer, with what has happened to it since the search. */
export type OfferRow = Offer & { hidden: boolean; gone: boolean; rentedAs: number | undefined };

export const canRent = (offer: OfferRow) => !offer.badHost && !offer.gone && offer.rentedAs === undefined;

const mark = ({ basis }: Estimate) => (basis === "hardware" ? "≈ " : "");
export const rateText = (estimate: Estimate) => mark(estimate) + formatRate(estimate.rate);
export const costText = (estimate: Estimate) => mark(estimate) + formatCostPerUnit(estimate.costPerUnit);

export function basisText({ basis, samples }: Estimate): string {
  if (basis === "machine") return `Measured: ${plural(samples, "benchmark")} of this machine`;
  if (basis === "hardware") return `Estimated from ${plural(samples, "machine")} with the same GPUs`;
  return "No machine with these GPUs has been benchmarked yet";
}

/** By enough to show in a price's three decimals. */
export const isDearer = (price: number, than: number) => price - than >= 0.0005;

/** Whether a quote is over the listed price. A bid is the operator's own price, so it is no rise. */
export const hasRisen = (listed: Offer, quote: { bid: number | null; dphTotal: number }) =>
  quote.bid === null && isDearer(quote.dphTotal, listed.dphTotal);
