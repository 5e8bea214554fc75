import { msBetween, SECOND } from "../../lib/clock";
import type { Store } from "../../store";
import { type Pricing, SEARCH_LIMIT } from "../../vast/client";
import { filterHints } from "../../vast/filter/hints";
import type { OfferQuery } from "../../vast/filter/parse";
import { queryOf } from "../workloads/query";
import { getWorkload } from "../workloads/workloads";
import { readAllowance } from "./allowance";
import { activeBans } from "./bans";
import { knownRates, rigKey } from "./host-results";
import type { Searching } from "./market";
import type { MarketOffer } from "./offer";
import { type Quote, searchKey } from "./stored";

/** The disk that prices a search made without a workload: the least that Vast rents. */
const SMALLEST_DISK_GB = 8;
const SEARCH_LIFE_MS = 30 * SECOND;
const USUAL_LIMIT = 64;
/** Until this share of the day's rows is used, a search fetches all its matches if they seem to fit one reply. */
const PLENTY_UNTIL = 0.1;

export interface OfferSearch {
  /** Replaces the workload's filter. */
  filter?: string;
  workload?: string;
  diskGb?: number;
  interruptible?: boolean;
  /** How many of the cheapest matches to find at least. */
  limit?: number;
  /** Ask Vast again even if the same search was made a moment ago. */
  fresh?: boolean;
}

/** The search with the workload's values where it has none of its own. */
export async function resolveSearch({ db }: Store, search: OfferSearch) {
  const workload = search.workload === undefined ? undefined : await getWorkload(db, search.workload);
  const filter = search.filter ?? workload?.filter ?? "";
  const pricing = {
    diskGb: search.diskGb ?? workload?.diskGb ?? SMALLEST_DISK_GB,
    interruptible: search.interruptible ?? workload?.bid != null,
  };
  return { workload, filter, query: queryOf(filter), pricing };
}

/** Adds what this manager knows of each machine. */
export async function describeOffers(store: Store, quotes: Quote[], workload?: string): Promise<MarketOffer[]> {
  const offers = quotes.map(({ offer }) => offer);
  const bans = await activeBans(store);
  const rates = await knownRates(store.db, offers, workload);
  return offers.map((offer) => ({
    ...offer,
    badHost: bans.has(offer.machineId),
    banReason: bans.get(offer.machineId)?.reason ?? null,
    knownRate: rates.get(rigKey(offer)) ?? null,
  }));
}

/** Where the result of a person's search is stored. */
export function cheapestKey(query: OfferQuery, pricing: Pricing, wanted = USUAL_LIMIT): string {
  return searchKey(`cheapest ${wanted}`, query, pricing);
}

/** Cheapest first. */
export async function searchOffers(services: Searching, search: OfferSearch) {
  const { market, clock, config } = services;
  const { workload, filter, query, pricing } = await resolveSearch(services, search);
  const wanted = search.limit ?? USUAL_LIMIT;
  const found = await market.share(cheapestKey(query, pricing, wanted), pricing, {
    serves: (last) => !search.fresh && msBetween(last.at, clock.now()) < SEARCH_LIFE_MS,
    async run(last) {
      const { rowsUsed, rowsLimit } = await readAllowance(services, config.searchRows);
      const finishUnder = rowsUsed < PLENTY_UNTIL * rowsLimit ? SEARCH_LIMIT : Math.ceil(1.5 * wanted);
      const guess = last?.complete ? Number.POSITIVE_INFINITY : (last?.through ?? undefined);
      return market.fetch(query, pricing, "people", { wanted, finishUnder, guess });
    },
  });
  const sampled = !found.complete && found.through === null;
  return {
    offers: await describeOffers(services, found.quotes, workload?.name),
    complete: found.complete,
    fetchedAt: found.at.toISOString(),
    warnings: [
      ...(found.warning ? [found.warning] : []),
      ...(sampled
        ? ["Vast did not narrow its reply by price, so these are a sample, and cheaper ones may exist."]
        : []),
      ...filterHints(filter),
    ],
  };
}
