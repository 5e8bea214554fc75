import type { Offer } from "../../vast/types";

/** A bid at the very floor loses the machine to the next bidder. */
export const BID_MARGIN = 0.1;

export function suggestedBid(offer: { minBid: number | null; dphTotal: number; dphStorage: number }): number {
  const floor = offer.minBid ?? offer.dphTotal - offer.dphStorage;
  return Math.max(1, Math.ceil(floor * (1 + BID_MARGIN) * 1000 - 1e-6)) / 1000;
}

/** An interruptible rental pays its bid, not the quoted floor. */
export function priceOf(offer: Offer, bid: number | null): number {
  return bid === null ? offer.dphTotal : bid + offer.dphStorage;
}

export function isUnderFloor<Floored extends { minBid: number | null }>(
  offer: Floored,
  bid: number | null,
): offer is Floored & { minBid: number } {
  return bid !== null && offer.minBid !== null && bid < offer.minBid;
}
