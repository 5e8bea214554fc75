import { isUnderFloor, priceOf } from "../../../core/market/bids";
import type { Offer } from "../../../vast/types";
import type { Candidate } from "./plan-types";
import type { Situation } from "./situation";

/** The offers that this workload could rent, priced as it would pay for them. */
export function toCandidates(
  offers: readonly Offer[],
  { workload, estimator, avoidedMachines, busyMachines, takenOffers }: Situation,
): Candidate[] {
  const { bid } = workload;
  return offers
    .filter((offer) => !avoidedMachines.has(offer.machineId) && !takenOffers.has(offer.id))
    .filter((offer) => !busyMachines.has(offer.machineId))
    .filter((offer) => !isUnderFloor(offer, bid))
    .map((offer) => {
      const priced = { ...offer, offerId: offer.id, dphTotal: priceOf(offer, bid) };
      return { ...priced, estimate: estimator.estimate(priced) };
    });
}
