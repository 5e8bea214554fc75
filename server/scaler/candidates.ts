import { priceOf } from "../fleet/deploy";
import type { MarketOffer } from "../market/offer";
import type { Candidate } from "./plan-types";
import type { Situation } from "./situation";

/** The offers that this workload could rent, priced as it would pay for them. */
export function toCandidates(
  offers: readonly MarketOffer[],
  { workload, estimator, avoidedMachines, takenOffers }: Situation,
): Candidate[] {
  const { bid } = workload;
  return offers
    .filter((offer) => !offer.badHost && !avoidedMachines.has(offer.machineId) && !takenOffers.has(offer.id))
    .filter((offer) => bid === null || bid >= (offer.minBid ?? 0))
    .map((offer) => {
      const priced = { ...offer, offerId: offer.id, dphTotal: priceOf(offer, bid) };
      return { ...priced, estimate: estimator.estimate(priced) };
    });
}
