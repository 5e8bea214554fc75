import { Refusal } from "../errors";
import type { Services } from "../services";
import { getWorkload } from "../workloads/workloads";
import { activeBans } from "./bad-hosts";
import { DEFAULT_QUERY, FilterError, type OfferQuery, parseFilter } from "./filter";
import { hardwareKey, knownRates } from "./host-results";
import type { MarketOffer } from "./offer";

/** The disk that prices a search made without a workload: the least that Vast rents. */
const SMALLEST_DISK_GB = 8;

export interface OfferSearch {
  /** Replaces the workload's filter. */
  filter?: string;
  workload?: string;
  diskGb?: number;
  interruptible?: boolean;
  /** Ask Vast again even if the same search was made a moment ago. */
  fresh?: boolean;
}

/** A filter gets the CLI's defaults, such as `verified=true`. An empty one matches whatever can be rented. */
export function queryOf(filter: string): OfferQuery {
  try {
    return filter.trim() === "" ? { rentable: { eq: true } } : parseFilter(filter, DEFAULT_QUERY);
  } catch (error) {
    throw error instanceof FilterError ? new Refusal("BAD_REQUEST", error.message) : error;
  }
}

/** Cheapest first. */
export async function searchOffers(services: Services, search: OfferSearch): Promise<MarketOffer[]> {
  const { db, clock, market } = services;
  const workload = search.workload === undefined ? undefined : await getWorkload(db, search.workload);
  const diskGb = search.diskGb ?? workload?.diskGb ?? SMALLEST_DISK_GB;
  const interruptible = search.interruptible ?? workload?.bid != null;

  const found = await market.search(
    queryOf(search.filter ?? workload?.filter ?? ""),
    { diskGb, interruptible },
    search.fresh,
  );
  const offers = found.filter((offer) => (offer.maxDiskGb ?? diskGb) >= diskGb);

  const bans = new Map((await activeBans(db, clock.now())).map((ban) => [ban.machineId, ban]));
  const rates = await knownRates(db, offers, workload?.name);
  return offers
    .map((offer) => ({
      ...offer,
      badHost: bans.has(offer.machineId),
      banReason: bans.get(offer.machineId)?.reason ?? null,
      knownRate: rates.get(hardwareKey(offer)) ?? null,
    }))
    .sort((a, b) => a.dphTotal - b.dphTotal || a.id - b.id);
}
