import { LRUCache } from "lru-cache";
import { MINUTE, msBetween, SECOND } from "../clock";
import { Refusal } from "../errors";
import type { Store } from "../events/append";
import { BULK_LIMIT, type Pricing, type VastClient } from "../vast/client";
import { parseOffer } from "../vast/replies";
import type { Offer } from "../vast/types";
import type { OfferQuery } from "./filter";
import { brokenClauses } from "./filter-match";

export const QUOTE_LIFE_MS = MINUTE;
const SEARCH_LIFE_MS = 30 * SECOND;
/** Searches and quotes share Vast's ten calls a minute, so a queue of searches would hold up deploys. */
const MAX_WAITING_SEARCHES = 3;
const QUOTES_PER_CALL = BULK_LIMIT;

export interface Quote {
  offer: Offer;
  /** Vast's own row, for checking a filter. */
  row: Record<string, unknown>;
  at: Date;
}

export interface Market {
  /** Offers that really pass `query`. Unless `fresh`, a recent or running search for the same thing is shared. */
  search(query: OfferQuery, pricing: Pricing, fresh?: boolean): Promise<Offer[]>;
  /** A quote under a minute old, or null if the offer is gone. Quotes wanted together go out in one call. */
  quote(offerId: number, pricing: Pricing): Promise<Quote | null>;
  /** For an offer that was rented or turned out to be gone. */
  forget(offerId: number): void;
}

interface QuoteBatch {
  ids: Set<number>;
  quotes: Promise<Quote[]>;
}

export function createMarket(vast: VastClient, { clock }: Store, _rowsLimit: number): Market {
  const quotes = new LRUCache<number, Map<string, Quote>>({ max: 5_000 });
  const searches = new LRUCache<string, { at: Date; offers: Promise<Offer[]> }>({ max: 50 });
  const openBatches = new Map<string, QuoteBatch>();
  let lastBatch: Promise<unknown> = Promise.resolve();
  let waitingSearches = 0;

  const keyOf = (pricing: Pricing) => `${pricing.diskGb}/${pricing.interruptible}`;
  const isFresh = (at: Date, lifeMs: number) => msBetween(at, clock.now()) < lifeMs;

  async function fetchQuotes(query: object, pricing: Pricing): Promise<Quote[]> {
    const rows = await vast.search(query, pricing);
    const found = rows.flatMap((row) => {
      const offer = parseOffer(row, pricing.diskGb);
      return offer && row.rentable !== false ? [{ offer, row, at: clock.now() }] : [];
    });
    for (const quote of found) {
      quotes.set(quote.offer.id, (quotes.get(quote.offer.id) ?? new Map()).set(keyOf(pricing), quote));
    }
    return found;
  }

  async function runSearch(query: OfferQuery, pricing: Pricing): Promise<Offer[]> {
    waitingSearches += 1;
    // Vast cuts its answer off, so offers too small for the disk must not use it up.
    const roomy = { disk_space: { gte: pricing.diskGb }, ...query };
    const found = await fetchQuotes(roomy, pricing).finally(() => waitingSearches--);
    // Vast sometimes returns offers that break the filter.
    return found.filter(({ row }) => brokenClauses(query, row).length === 0).map(({ offer }) => offer);
  }

  /** A batch takes ids until the one before it has been answered. */
  function openBatch(pricing: Pricing): QuoteBatch {
    const ids = new Set<number>();
    const batch: QuoteBatch = {
      ids,
      quotes: lastBatch.then(() => {
        if (openBatches.get(keyOf(pricing)) === batch) openBatches.delete(keyOf(pricing));
        // A filter on `id` finds nothing at Vast.
        return fetchQuotes({ ask_contract_id: ids.size === 1 ? { eq: [...ids][0] } : { in: [...ids] } }, pricing);
      }),
    };
    lastBatch = batch.quotes.catch(() => {});
    openBatches.set(keyOf(pricing), batch);
    return batch;
  }

  return {
    async search(query, pricing, fresh = false) {
      const key = JSON.stringify([query, pricing]);
      const recent = searches.get(key);
      if (recent && !fresh && isFresh(recent.at, SEARCH_LIFE_MS)) {
        return (await recent.offers).filter((offer) => quotes.has(offer.id));
      }
      if (waitingSearches >= MAX_WAITING_SEARCHES) {
        throw new Refusal(
          "TOO_MANY_REQUESTS",
          "Vast allows ten searches a minute, and others are waiting. Try again shortly.",
        );
      }
      const offers = runSearch(query, pricing);
      searches.set(key, { at: clock.now(), offers });
      offers.catch(() => searches.delete(key));
      return offers;
    },

    async quote(offerId, pricing) {
      const known = quotes.get(offerId)?.get(keyOf(pricing));
      if (known && isFresh(known.at, QUOTE_LIFE_MS)) return known;
      const open = openBatches.get(keyOf(pricing));
      const batch = open && open.ids.size < QUOTES_PER_CALL ? open : openBatch(pricing);
      batch.ids.add(offerId);
      return (await batch.quotes).find(({ offer }) => offer.id === offerId) ?? null;
    },

    forget(offerId) {
      quotes.delete(offerId);
    },
  };
}
