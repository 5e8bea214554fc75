import { isUnderFloor, priceOf } from "../../../core/market/bids";
import type { Estimator } from "../../../core/market/estimate";
import type { Offer } from "../../../vast/types";
import type { Candidate } from "./plan-types";
import type { Outlook } from "./situation";

/** A survey plans again after every find, with the same estimator and nearly the same offers. */
const appraised = new WeakMap<Estimator, WeakMap<Offer, Candidate>>();

function appraise(offer: Offer, bid: number | null, estimator: Estimator): Candidate {
  const {
    id: offerId,
    machineId,
    hostId,
    gpuName,
    numGpus,
    inetDown,
    inetDownCost,
    reliability,
    dlperf,
    endsAt,
  } = offer;
  const dphTotal = priceOf(offer, bid);
  const facts = {
    offerId,
    machineId,
    hostId,
    gpuName,
    numGpus,
    dphTotal,
    inetDown,
    inetDownCost,
    reliability,
    dlperf,
    endsAt,
  };
  return Object.assign(facts, { estimate: estimator.estimate(facts) });
}

/** The offers that this workload could rent, priced as it would pay for them. */
export function toCandidates(offers: readonly Offer[], outlook: Outlook): Candidate[] {
  const { workload, estimator, avoidedMachines, busyMachines, takenOffers } = outlook;
  const known = appraised.get(estimator) ?? new WeakMap<Offer, Candidate>();
  appraised.set(estimator, known);
  return offers
    .filter(
      ({ id, machineId }) => !avoidedMachines.has(machineId) && !busyMachines.has(machineId) && !takenOffers.has(id),
    )
    .filter((offer) => !isUnderFloor(offer, workload.bid))
    .map((offer) => {
      const candidate = known.get(offer) ?? appraise(offer, workload.bid, estimator);
      known.set(offer, candidate);
      return candidate;
    });
}
