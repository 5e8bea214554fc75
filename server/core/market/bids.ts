/** A bid at the very floor loses the machine to the next bidder. */
export const BID_MARGIN = 0.1;

export function suggestedBid(offer: { minBid: number | null; dphTotal: number; dphStorage: number }): number {
  const floor = offer.minBid ?? offer.dphTotal - offer.dphStorage;
  return Math.max(1, Math.ceil(floor * (1 + BID_MARGIN) * 1000 - 1e-6)) / 1000;
}
