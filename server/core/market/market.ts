import { MINUTE, msBetween } from "../../lib/clock";
import type { Config } from "../../lib/config";
import { Refusal } from "../../lib/errors";
import type { Store } from "../../store";
import { BULK_LIMIT, type Pricing, type VastClient } from "../../vast/client";
import { matches, within } from "../../vast/filter/match";
import type { OfferQuery } from "../../vast/filter/parse";
import { type Aim, type Ask, type Cheapest, narrowByPrice, parseRows } from "../../vast/narrow";
import { type Purpose, RowsSpent, rationedSearch } from "./allowance";
import type { Found, Quote } from "./stored";
import { dropQuotes, lastQuote, pricingKey, readQuote, readSearch, saveQuotes, saveSearch } from "./stored";

export const QUOTE_LIFE_MS = MINUTE;
/** Searches and quotes share Vast's ten calls a minute, so a queue of searches would hold up deploys. */
const MAX_WAITING_SEARCHES = 3;
const QUOTES_PER_CALL = BULK_LIMIT;

export interface Market {
  /** The cheapest offers that really pass `query`, straight from Vast. */
  fetch(
    query: OfferQuery,
    pricing: Pricing,
    purpose: Purpose,
    aim: Omit<Aim, "diskGb">,
  ): Promise<Found & { rows: number }>;
  /**
   * A person's search. It runs unless the last result `serves` or the same search is running. Once the rows are spent,
   * the last result is given, and `warning` says why.
   */
  share(
    key: string,
    pricing: Pricing,
    search: { serves(last: Found): boolean; run(last: Found | undefined): Promise<Found> },
  ): Promise<Found & { warning?: string }>;
  /**
   * A quote under a minute old, or a new one if `fresh`; null if the offer is gone. Quotes wanted together go out in one
   * call. Once the rows are spent, the last quote of the past day is given.
   */
  quote(offerId: number, pricing: Pricing, fresh?: boolean): Promise<Quote | null>;
  /** For an offer that was rented or turned out to be gone. */
  forget(offerId: number): Promise<void>;
}

/** What it takes to search. */
export type Searching = Store & { market: Market; config: Pick<Config, "pace" | "searchRows"> };

interface QuoteBatch {
  ids: Set<number>;
  quotes: Promise<Quote[]>;
}

/** The cheapest offers that pass `query` and can be rented with that disk. */
export async function cheapestUsable(ask: Ask, query: OfferQuery, aim: Aim): Promise<Cheapest> {
  // Every row counts against the day, so offers that cannot be rented must not be returned.
  const roomy = within(query, { disk_space: { gte: aim.diskGb } });
  const found = await narrowByPrice(ask, { ...roomy, rentable: { eq: true } }, aim);
  // Vast sometimes returns offers that break the filter.
  return { ...found, listed: found.listed.filter(({ row }) => matches(roomy, row)) };
}

export function createMarket(vast: VastClient, store: Store, rowsLimit: number): Market {
  const { clock } = store;
  const askFor = rationedSearch(vast, store, rowsLimit);
  const running = new Map<string, Promise<Found>>();
  const openBatches = new Map<string, QuoteBatch>();
  let lastBatch: Promise<unknown> = Promise.resolve();

  const fetch: Market["fetch"] = async (query, pricing, purpose, aim) => {
    const { listed, ...reach } = await cheapestUsable(askFor(pricing, purpose), query, {
      ...aim,
      diskGb: pricing.diskGb,
    });
    return { ...reach, quotes: await saveQuotes(store, listed, pricing), at: clock.now() };
  };

  async function fetchQuotes(ids: number[], pricing: Pricing): Promise<Quote[]> {
    // A filter on `id` finds nothing at Vast.
    const query = { ask_contract_id: ids.length === 1 ? { eq: ids[0] } : { in: ids } };
    const listed = parseRows(await askFor(pricing, "quotes")(query, QUOTES_PER_CALL), pricing.diskGb);
    const gone = ids.filter((id) => !listed.some(({ offer }) => offer.id === id));
    await dropQuotes(store, gone);
    return saveQuotes(store, listed, pricing);
  }

  /** A batch takes ids until the one before it has been answered. */
  function openBatch(pricing: Pricing): QuoteBatch {
    const ids = new Set<number>();
    const batch: QuoteBatch = {
      ids,
      quotes: lastBatch.then(() => {
        if (openBatches.get(pricingKey(pricing)) === batch) openBatches.delete(pricingKey(pricing));
        return fetchQuotes([...ids], pricing);
      }),
    };
    lastBatch = batch.quotes.catch(() => {});
    openBatches.set(pricingKey(pricing), batch);
    return batch;
  }

  return {
    fetch,

    async share(key, pricing, { serves, run }) {
      const last = await readSearch(store, key, pricing);
      if (last && serves(last)) return last;
      let found = running.get(key);
      if (!found) {
        if (running.size >= MAX_WAITING_SEARCHES) {
          const busy = "Vast allows ten searches a minute, and others are waiting. Try again shortly.";
          throw new Refusal("TOO_MANY_REQUESTS", busy);
        }
        found = run(last)
          .then((result) => saveSearch(store, key, result).then(() => result))
          .finally(() => running.delete(key));
        running.set(key, found);
      }
      return found.catch((error) => {
        if (!(error instanceof RowsSpent && last)) throw error;
        return { ...last, warning: `${error.message}, so these are the last offers seen.` };
      });
    },

    async quote(offerId, pricing, fresh = false) {
      const known = !fresh && (await readQuote(store, offerId, pricing));
      if (known && msBetween(known.at, clock.now()) < QUOTE_LIFE_MS) return known;
      const open = openBatches.get(pricingKey(pricing));
      const batch = open && open.ids.size < QUOTES_PER_CALL ? open : openBatch(pricing);
      batch.ids.add(offerId);
      try {
        return (await batch.quotes).find(({ offer }) => offer.id === offerId) ?? null;
      } catch (error) {
        const last = error instanceof RowsSpent && (await lastQuote(store, offerId, pricing));
        if (last) return last;
        throw error;
      }
    },

    forget: (offerId) => dropQuotes(store, [offerId]),
  };
}
