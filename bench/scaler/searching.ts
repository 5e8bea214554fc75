import { type Purpose, RowsSpent, reachOf } from "../../server/core/market/allowance";
import { cheapestUsable, QUOTE_LIFE_MS } from "../../server/core/market/market";
import { type Found, pricingKey, type Quote } from "../../server/core/market/stored";
import type { Scouting } from "../../server/features/autopilot/scaler/scout";
import { type Clock, DAY, msBetween } from "../../server/lib/clock";
import { searchOffers } from "../../server/simulator/api/search";
import type { Market as OffersOnSale } from "../../server/simulator/model/market";
import { defaultQuirks } from "../../server/simulator/model/options";
import { startOfDay } from "../../server/simulator/model/rental";
import { BULK_LIMIT, type Pricing } from "../../server/vast/client";
import { type Ask, byPrice, type Listed, parseRows } from "../../server/vast/narrow";
import { ENDPOINTS } from "../../server/vast/pacing";

/**
 * The product's way to the simulator's search, with maps in place of the database. Replies are sampled, rows count
 * against the day's allowance, and each call takes its turn at Vast's pace.
 */
export function createSearching(market: OffersOnSale, clock: Clock) {
  const quirks = defaultQuirks();
  const quotes = new Map<number, Map<string, Quote>>();
  const searches = new Map<string, Found>();
  const stored = (id: number, pricing: Pricing) => quotes.get(id)?.get(pricingKey(pricing));
  const ageOf = ({ at }: { at: Date }) => msBetween(at, clock.now());
  let batch: { ids: number[]; done: Promise<void> } | undefined;

  const askFor =
    (pricing: Pricing, purpose: Purpose): Ask =>
    async (query, limit) => {
      const now = clock.now().getTime();
      const left = reachOf(purpose, quirks.searchRowsPerDay) - (market.rowsReturned.get(startOfDay(now)) ?? 0);
      if (left <= 0) throw new RowsSpent(clock.now());
      await clock.sleep(ENDPOINTS.search.gapMs);
      const terms = { type: pricing.interruptible ? "bid" : "on-demand", allocated_storage: pricing.diskGb };
      const body = { ...query, ...terms, order: [["dph_total", "asc"]], limit: Math.min(limit, left) };
      const { offers } = searchOffers({ quirks, market, now }, { body }).body as { offers: Listed["row"][] };
      if (left < limit && offers.length >= left) throw new RowsSpent(clock.now());
      return offers;
    };

  function save(listed: Listed[], pricing: Pricing): Quote[] {
    return listed.map((each) => {
      const quote = { ...each, at: clock.now() };
      quotes.set(each.offer.id, (quotes.get(each.offer.id) ?? new Map()).set(pricingKey(pricing), quote));
      return quote;
    });
  }

  async function requote(ids: number[], pricing: Pricing): Promise<void> {
    for (let from = 0; from < ids.length; from += BULK_LIMIT) {
      const some = ids.slice(from, from + BULK_LIMIT);
      const rows = await askFor(pricing, "quotes")({ ask_contract_id: { in: some } }, BULK_LIMIT);
      const found = save(parseRows(rows, pricing.diskGb), pricing);
      for (const id of some) if (!found.some(({ offer }) => offer.id === id)) quotes.delete(id);
    }
  }

  const scouting: Scouting = {
    clock,
    redact: (text) => text,
    market: {
      async fetch(query, pricing, purpose, aim) {
        const { diskGb } = pricing;
        const { listed, ...reach } = await cheapestUsable(askFor(pricing, purpose), query, { ...aim, diskGb });
        return { ...reach, quotes: save(listed, pricing), at: clock.now() };
      },
      async quote(id, pricing) {
        const known = stored(id, pricing);
        if (known && ageOf(known) < QUOTE_LIFE_MS) return known;
        if (!batch) {
          const ids: number[] = [];
          const done = Promise.resolve().then(() => {
            batch = undefined;
            return requote(ids, pricing);
          });
          batch = { ids, done };
        }
        batch.ids.push(id);
        await batch.done.catch((error) => {
          if (!(error instanceof RowsSpent && known)) throw error;
        });
        return stored(id, pricing) ?? null;
      },
    },
    searches: {
      save: async (key, found) => void searches.set(key, found),
      async read(key, pricing) {
        const found = searches.get(key);
        if (!found || ageOf(found) >= DAY) return undefined;
        const kept = found.quotes.flatMap(({ offer }) => stored(offer.id, pricing) ?? []);
        return { ...found, quotes: kept.filter((quote) => ageOf(quote) < DAY).sort(byPrice) };
      },
    },
  };
  return { ...scouting, askFor, forget: (id: number) => void quotes.delete(id) };
}
export type Searching = ReturnType<typeof createSearching>;
