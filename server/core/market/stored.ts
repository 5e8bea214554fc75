import { createHash } from "node:crypto";
import { and, desc, eq, gt, inArray, like, lt, sql } from "drizzle-orm";
import { DAY, later } from "../../lib/clock";
import { dayOf } from "../../lib/days";
import { batched, type Store } from "../../store";
import { quotes, searchDays, searches } from "../../store/schema";
import type { Pricing } from "../../vast/client";
import type { OfferQuery } from "../../vast/filter/parse";
import { byPrice, type Listed, parseRows } from "../../vast/narrow";

/** An offer is kept until the next day's rows are sure to have come. */
const KEPT_MS = DAY;

export interface Quote extends Listed {
  at: Date;
}

export interface Found {
  /** Cheapest first. */
  quotes: Quote[];
  at: Date;
  complete: boolean;
  through: number | null;
}

export const pricingKey = ({ diskGb, interruptible }: Pricing) => `${diskGb}/${interruptible}`;
const keptSince = ({ clock }: Store) => later(clock.now(), -KEPT_MS);

export function searchKey(kind: string, query: OfferQuery, pricing: Pricing): string {
  return createHash("sha256")
    .update(JSON.stringify([kind, query, pricingKey(pricing)]))
    .digest("hex");
}

function toQuotes(rows: { row: string; at: Date }[], diskGb: number): Quote[] {
  return rows.flatMap(({ row, at }) => parseRows([JSON.parse(row)], diskGb).map((listed) => ({ ...listed, at })));
}

export async function saveQuotes({ db, clock }: Store, listed: Listed[], pricing: Pricing): Promise<Quote[]> {
  if (listed.length === 0) return [];
  const at = clock.now();
  // In one order, so that two replicas cannot deadlock.
  const distinct = [...new Map(listed.map(({ offer, row }) => [offer.id, row]))].sort(([a], [b]) => a - b);
  await db
    .insert(quotes)
    .values(distinct.map(([offerId, row]) => ({ offerId, pricing: pricingKey(pricing), row: JSON.stringify(row), at })))
    .onConflictDoUpdate({ target: [quotes.offerId, quotes.pricing], set: { row: sql`excluded.row`, at } });
  return listed.map((each) => ({ ...each, at }));
}

async function readQuotes(store: Store, offerIds: number[], pricing: Pricing): Promise<Quote[]> {
  const rows = await store.db
    .select()
    .from(quotes)
    .where(
      and(inArray(quotes.offerId, offerIds), eq(quotes.pricing, pricingKey(pricing)), gt(quotes.at, keptSince(store))),
    );
  return toQuotes(rows, pricing.diskGb).sort(byPrice);
}

/** Reads that start together also end together, so that the quotes which they lack can share a call. */
const storedRows = batched(async (db, offerIds: number[]) => {
  const rows = await db.select().from(quotes).where(inArray(quotes.offerId, offerIds));
  return offerIds.map((id) => rows.filter((row) => row.offerId === id));
});

export async function readQuote({ db }: Store, offerId: number, pricing: Pricing): Promise<Quote | undefined> {
  const rows = (await storedRows(db, offerId)).filter((row) => row.pricing === pricingKey(pricing));
  return toQuotes(rows, pricing.diskGb)[0];
}

/** The offer's last quote for any disk, priced anew for this one. */
export async function lastQuote(store: Store, offerId: number, pricing: Pricing): Promise<Quote | undefined> {
  const sameType = like(quotes.pricing, `%/${pricing.interruptible}`);
  const [stored] = await store.db
    .select()
    .from(quotes)
    .where(and(eq(quotes.offerId, offerId), sameType, gt(quotes.at, keptSince(store))))
    .orderBy(desc(quotes.at))
    .limit(1);
  if (!stored) return undefined;
  const quotedGb = Number.parseFloat(stored.pricing);
  const [quote] = toQuotes([stored], quotedGb);
  if (!quote) return undefined;
  const dphStorage = quote.offer.dphStorage * (pricing.diskGb / quotedGb);
  const dphTotal = quote.offer.dphTotal + (dphStorage - quote.offer.dphStorage);
  return { ...quote, offer: { ...quote.offer, dphStorage, dphTotal } };
}

export async function dropQuotes({ db }: Store, offerIds: number[]): Promise<void> {
  if (offerIds.length > 0) await db.delete(quotes).where(inArray(quotes.offerId, offerIds));
}

/** Its quotes must have been saved. */
export async function saveSearch({ db }: Store, key: string, found: Found): Promise<void> {
  const { at, complete, through } = found;
  const values = { at, complete, through, offerIds: found.quotes.map(({ offer }) => offer.id) };
  await db
    .insert(searches)
    .values({ key, ...values })
    .onConflictDoUpdate({ target: searches.key, set: values });
}

/** Without the offers that have since been rented or found to be gone. */
export async function readSearch(store: Store, key: string, pricing: Pricing): Promise<Found | undefined> {
  const [stored] = await store.db
    .select()
    .from(searches)
    .where(and(eq(searches.key, key), gt(searches.at, keptSince(store))));
  if (!stored) return undefined;
  const { at, complete, through, offerIds } = stored;
  return { at, complete, through, quotes: await readQuotes(store, offerIds, pricing) };
}

export async function pruneMarket(store: Store): Promise<void> {
  const cutoff = keptSince(store);
  await store.db.delete(quotes).where(lt(quotes.at, cutoff));
  await store.db.delete(searches).where(lt(searches.at, cutoff));
  await store.db.delete(searchDays).where(lt(searchDays.day, dayOf(cutoff)));
}
