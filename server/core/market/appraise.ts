import type { Config } from "../../lib/config";
import { perHour } from "../../lib/text";
import type { Store } from "../../store";
import type { Workload } from "../../store/schema";
import { deadlinesOf, getWorkload } from "../workloads/workloads";
import { isUnderFloor, priceOf, suggestedBid } from "./bids";
import { createEstimator, type Estimator } from "./estimate";
import { listHostResults } from "./host-results";
import type { Searching } from "./market";
import { type OfferSearch, searchOffers } from "./offers";

const RESULTS_CONSIDERED = 10_000;

export async function estimatorFor(
  { db, clock, config }: Store & { config: Pick<Config, "pace"> },
  workload: Workload | undefined,
): Promise<Estimator> {
  if (!workload) return createEstimator([], { dataGb: 0, minRate: null, maxCostPerUnit: null }, clock.now());
  const results = await listHostResults(db, { workload: workload.name, limit: RESULTS_CONSIDERED });
  // The demo's deadlines are in real seconds, and its downloads in simulated ones.
  const deadlines = deadlinesOf(workload);
  const registered = deadlines.registered * config.pace;
  return createEstimator(results, { ...workload, deadlines: { ...deadlines, registered } }, clock.now());
}

/** Without a workload there is no unit of work, so no rate is estimated. */
export async function searchWithEstimates(services: Searching, search: OfferSearch) {
  const found = await searchOffers(services, search);
  const workload = search.workload === undefined ? undefined : await getWorkload(services.db, search.workload);
  const { estimate } = await estimatorFor(services, workload);
  return { ...found, offers: found.offers.map((offer) => ({ ...offer, estimate: estimate(offer) })) };
}

export interface ReviewRequest {
  offerIds: number[];
  workload: string;
  diskGb?: number;
  minRate?: number;
  interruptible: boolean;
  /** Without it, each interruptible offer gets a bid a little over its own floor. */
  bid?: number;
}

/** What deploying each offer would cost now, and why it might fail. Offers that are gone are left out. */
export async function reviewOffers(services: Searching, request: ReviewRequest) {
  const workload = await getWorkload(services.db, request.workload);
  const pricing = { diskGb: request.diskGb ?? workload.diskGb, interruptible: request.interruptible };
  const quotes = await Promise.all(request.offerIds.map((id) => services.market.quote(id, pricing)));
  const estimator = await estimatorFor(services, { ...workload, minRate: request.minRate ?? workload.minRate });

  const offers = quotes.flatMap((quote) => {
    if (!quote) return [];
    const { offer } = quote;
    const bid = request.interruptible ? (request.bid ?? suggestedBid(offer)) : null;
    const dphTotal = priceOf(offer, bid);
    const estimate = estimator.estimate({ ...offer, dphTotal });
    if (isUnderFloor(offer, bid)) {
      estimate.warnings.push(`The bid is under this offer's minimum of ${perHour(offer.minBid)}.`);
    }
    const twin = quotes.find((other) => other?.offer.machineId === offer.machineId);
    if (twin && twin.offer.numGpus !== offer.numGpus) {
      estimate.warnings.push(`It is another slice of the machine of offer ${twin.offer.id}, which may take its GPUs.`);
    }
    return [{ id: offer.id, bid, dphTotal, estimate, quotedAt: quote.at.toISOString() }];
  });
  return offers;
}
