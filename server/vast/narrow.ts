import { SEARCH_LIMIT } from "./client";
import type { OfferQuery } from "./filter/parse";
import { parseOffer } from "./replies";
import type { Offer } from "./types";

export interface Listed {
  offer: Offer;
  /** Vast's own row, for checking a filter. */
  row: Record<string, unknown>;
}

/** One search call, such as `(query, limit) => vast.search(query, pricing, limit)`. */
export type Ask = (query: OfferQuery, limit: number) => Promise<Listed["row"][]>;

export interface Aim {
  diskGb: number;
  /** How many of the cheapest matches will do. */
  wanted: number;
  /** If the matches seem to be fewer than this, all are fetched. */
  finishUnder?: number;
  /** Dearer offers are of no interest. */
  upTo?: number;
  /** The price under which about `wanted` matches lay last time. It saves the first sample. */
  guess?: number;
  /** The size of the first reply. A larger one spends rows to save calls. */
  firstRows?: number;
}

export interface Cheapest {
  /** Cheapest first. */
  listed: Listed[];
  complete: boolean;
  /** Short of `complete`, no match under this price is missing. Null if narrowing failed and `listed` is a sample. */
  through: number | null;
  /** What it took. */
  rows: number;
}

const SAMPLE_ROWS = 24;
const MAX_CALLS = 10;
/** Some callers get this many rows whatever they ask for, so such a reply may be cut off too. */
const SILENT_LIMIT = 64;
/** Prices are float sums, so a bound lies just beside a price and never on it. */
const HAIR = 1e-6;
/** Until a whole band has been counted: the matches that one sampled row stands for, in the market and in a band. */
const ASSUMED_WEIGHT = { market: 50, band: 2.5 };
/** Aiming a little high saves a call. */
const OVERSHOOT = 1.2;

export function parseRows(rows: Listed["row"][], diskGb: number): Listed[] {
  return rows.flatMap((row) => {
    const offer = parseOffer(row, diskGb);
    return offer && row.rentable !== false ? [{ offer, row }] : [];
  });
}

export const byPrice = (a: { offer: Offer }, b: { offer: Offer }) =>
  a.offer.dphTotal - b.offer.dphTotal || a.offer.id - b.offer.id;

/**
 * The cheapest matches, for few rows. A reply that is cut off is a random sample, so it serves only to choose a price
 * under which a reply will be whole. Bands of price are then read from the bottom up, each without the offers seen.
 */
export async function narrowByPrice(ask: Ask, query: OfferQuery, aim: Aim): Promise<Cheapest> {
  const { wanted, finishUnder = 0, upTo = Number.POSITIVE_INFINITY } = aim;
  const seen = new Map<number, Listed>();
  /** Every match up to this price has been seen. */
  let floor = 0;
  let ceiling = Math.min(aim.guess ?? upTo, upTo);
  let limit = aim.firstRows ?? (aim.guess === undefined ? SAMPLE_ROWS : bandLimit(wanted));
  /** The prices of a sample of everything above `from`, from which the number of matches is estimated. */
  let census: { from: number; prices: number[] } | undefined;
  let mayFinish = true;
  /** Vast's price filter may not count the disk. */
  let diskCounts = true;

  const priceOf = ({ dphTotal, dphStorage }: Offer) => (diskCounts ? dphTotal : dphTotal - dphStorage);
  const within = (low: number, high: number) =>
    [...seen.values()].map(({ offer }) => offer).filter((offer) => priceOf(offer) > low && priceOf(offer) <= high);
  const certain = () => [...seen.values()].filter(({ offer }) => offer.dphTotal <= floor + 2 * HAIR);

  for (let call = 1; call <= MAX_CALLS; call++) {
    const marks = within(floor, ceiling);
    const rows = await ask(inBand(query, floor, ceiling, marks), limit);
    const fresh = parseRows(rows, aim.diskGb);
    for (const listed of fresh) seen.set(listed.offer.id, listed);
    if (fresh.some(({ offer }) => offer.dphTotal > ceiling + HAIR)) diskCounts = false;

    const cutOff = rows.length >= limit || rows.length === SILENT_LIMIT;
    let weight = ASSUMED_WEIGHT.band;
    if (!cutOff) {
      weight = marks.length > 0 ? within(floor, ceiling).length / marks.length : ASSUMED_WEIGHT.market;
      floor = ceiling;
      if (floor >= upTo) break;
    } else if (ceiling >= upTo && !census) {
      census = { from: floor, prices: fresh.map(({ offer }) => priceOf(offer)) };
      if (upTo === Number.POSITIVE_INFINITY) weight = ASSUMED_WEIGHT.market;
    } else if (ceiling >= upTo) mayFinish = false;

    const total = census && !cutOff ? estimateTotal(census, floor, within) : null;
    if (mayFinish && total !== null && total < finishUnder) {
      [ceiling, limit] = [upTo, Math.min(SEARCH_LIMIT, 2 * total + SAMPLE_ROWS)];
      continue;
    }
    if (certain().length >= wanted) break;
    const missing = wanted - within(0, floor).length;
    if (missing <= 0) {
      // Enough are found, but one with a cheaper disk may hide anywhere under their full price.
      const dearest = [...seen.values()].sort(byPrice)[wanted - 1]?.offer.dphTotal ?? upTo;
      [ceiling, limit] = [Math.min(dearest + HAIR, upTo), cutOff ? SEARCH_LIMIT : bandLimit(4 * wanted)];
      continue;
    }

    const above = within(floor, upTo)
      .map(priceOf)
      .sort((a, b) => a - b);
    const mark = above[Math.ceil((OVERSHOOT * missing) / weight) - 1] ?? (cutOff ? above.at(-1) : undefined);
    const next = mark === undefined ? extrapolate(floor, within(0, floor).map(priceOf), wanted) : mark + HAIR;
    limit = next < upTo ? bandLimit(missing) : Math.max(SAMPLE_ROWS, census ? bandLimit(missing) : 0);
    if (!cutOff || next < ceiling) ceiling = Math.min(next, upTo);
    // Many offers share one price. Any of them will do, once nothing cheaper is left.
    else if (seen.size >= finishUnder) ceiling -= 2 * HAIR;
    else limit = Math.min(SEARCH_LIMIT, finishUnder - seen.size + 1);
  }

  const complete = floor === Number.POSITIVE_INFINITY;
  const narrowed = floor >= upTo || certain().length > 0;
  const listed = (narrowed ? certain() : [...seen.values()]).sort(byPrice);
  return { listed, complete, through: narrowed && !complete ? floor : null, rows: seen.size };
}

const bandLimit = (missing: number) => Math.min(SEARCH_LIMIT, Math.ceil(1.5 * missing) + 12);

function inBand(query: OfferQuery, floor: number, ceiling: number, seen: Offer[]): OfferQuery {
  const price = { ...query.dph_total };
  if (floor > 0) price.gt = Math.max(floor, Number(price.gt ?? 0));
  if (Number.isFinite(ceiling)) price.lte = Math.min(ceiling, Number(price.lte ?? ceiling));
  const notin = [...[query.ask_contract_id?.notin ?? []].flat(), ...seen.map(({ id }) => id)];
  return {
    ...query,
    ...(Object.keys(price).length > 0 && { dph_total: price }),
    ...(seen.length > 0 && { ask_contract_id: { ...query.ask_contract_id, notin } }),
  };
}

/** The share of the sample that lies under `floor` is about the share of all matches that does. */
function estimateTotal(
  { from, prices }: { from: number; prices: number[] },
  floor: number,
  within: (low: number, high: number) => Offer[],
): number | null {
  const passed = prices.filter((price) => price <= floor).length;
  if (passed === 0) return null;
  return within(0, from).length + Math.ceil((within(from, floor).length * prices.length) / passed);
}

/** With no sampled price to go by, supposes that offers go on as densely as those found. */
function extrapolate(floor: number, found: number[], wanted: number): number {
  if (found.length < wanted / 3) return Number.POSITIVE_INFINITY;
  const lowest = Math.min(...found);
  return floor + Math.max(floor / 100, (floor - lowest) * ((OVERSHOOT * wanted) / found.length - 1));
}
