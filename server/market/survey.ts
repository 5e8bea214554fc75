import { type Clock, HOUR, later, MINUTE, msBetween, SECOND } from "../clock";
import type { Pricing } from "../vast/client";
import type { Offer } from "../vast/types";
import type { Purpose } from "./allowance";
import type { Estimator } from "./estimate";
import type { OfferQuery } from "./filter";
import { brokenClauses } from "./filter-match";
import { type Market, QUOTE_LIFE_MS } from "./market";
import { type Aim, byPrice } from "./narrow";
import type { Found, Quote } from "./stored";
import { type Ceiling, strataOf, within } from "./strata";

/** What a decision wants of the market, given the offers known so far. */
export interface Appetite {
  /** The offers that it takes, and this many runners-up. */
  favourites(runnersUp: number): number[];
  ceiling: Ceiling;
  /** It has a place that no known offer suits, and that unmeasured hardware could fill. */
  unsated: boolean;
}

export interface Brief {
  query: OfferQuery;
  pricing: Pricing;
  purpose: Purpose;
  estimator: Estimator;
  judge(offers: Offer[]): Appetite;
}

/** Runners-up checked in each round, while favourites turn out to be gone. */
const RUNNERS_UP = [2, 12, 48];
const ROWS_PER_LOOK = 12;
const LOOKS_PER_STRATUM = 3;
/** Looks that may find offers. While none of those will do, nothing lowers the ceilings, and each look is dear. */
const FRUITFUL_LOOKS = { sated: 16, unsated: 3 };
/** A market this small is kept whole, which takes one call. */
const SMALL_MARKET = 64;
/** How long a look stands. A stratum with nothing under its ceiling is seldom about to hold the best offer. */
const LOOK_LIFE_MS = { market: 30 * SECOND, stratum: 2 * MINUTE, barren: 30 * MINUTE };
/** Ceilings wobble, so a look goes a little higher, and then serves the next survey too. */
const HEADROOM = 1.02;
/** A known offer is fetched again after this long, in case its price has fallen. */
const REFETCH_MS = 6 * HOUR;

/**
 * Keeps the offers of one search that could matter to a decision, for very few rows: it checks that its favourites are
 * still there, and asks each stratum only for unknown offers that are cheap enough to beat them.
 */
export class Survey {
  /** Searches made so far. */
  looks = 0;
  private known = new Map<number, Quote>();
  private complete = false;
  private readonly covered = new Map<string, { until: Date; upTo: number }>();

  constructor(private readonly services: { market: Market; clock: Clock }) {}

  get found(): Found {
    const quotes = [...this.known.values()].sort(byPrice);
    return { quotes, at: this.services.clock.now(), complete: this.complete, through: null };
  }

  /** Starts from `stored`. If it throws, `found` holds what it has learned so far. */
  async run(brief: Brief, stored: Pick<Found, "quotes" | "complete"> | undefined): Promise<void> {
    this.known = new Map(stored?.quotes.map((quote) => [quote.offer.id, quote]));
    this.complete = stored?.complete ?? false;
    for (const [name, { until }] of this.covered) if (until <= this.services.clock.now()) this.covered.delete(name);
    const judge = () => brief.judge([...this.known.values()].map(({ offer }) => offer));

    let appetite = await this.checkFavourites(brief, judge);
    if (this.complete || this.known.size === 0 || appetite.unsated) {
      if (!this.isCovered("market", 0)) {
        const aim = { wanted: 2 * ROWS_PER_LOOK, finishUnder: SMALL_MARKET };
        this.complete = (await this.look(brief, "market", {}, aim)).complete;
      }
      if (this.complete) return;
      appetite = judge();
    }

    const looksAt = new Map<string, number>();
    for (let fruitful = 0; fruitful < FRUITFUL_LOOKS[appetite.unsated ? "unsated" : "sated"]; ) {
      // Every find lowers the ceilings of the other strata.
      const next = strataOf(brief.query, brief.estimator, [...this.known.values()], appetite.ceiling).find(
        ({ name, upTo }) => (looksAt.get(name) ?? 0) < LOOKS_PER_STRATUM && !this.isCovered(name, upTo),
      );
      if (!next) break;
      looksAt.set(next.name, (looksAt.get(next.name) ?? 0) + 1);
      const wanted = ROWS_PER_LOOK + appetite.favourites(0).length;
      const { quotes } = await this.look(brief, next.name, next.query, { wanted, upTo: next.upTo * HEADROOM });
      if (quotes.length === 0) continue;
      fruitful += 1;
      appetite = judge();
    }
  }

  private ageOf(at: Date): number {
    return msBetween(at, this.services.clock.now());
  }

  private isCovered(name: string, upTo: number): boolean {
    const last = this.covered.get(name);
    return last !== undefined && last.upTo >= upTo;
  }

  private async look(brief: Brief, name: string, stratum: OfferQuery, aim: Omit<Aim, "diskGb">): Promise<Found> {
    const { upTo = Number.POSITIVE_INFINITY } = aim;
    const skipped = [...this.known.values()]
      .filter(({ offer, at }) => offer.dphTotal <= upTo && this.ageOf(at) < REFETCH_MS)
      .filter(({ row }) => brokenClauses(stratum, row).length === 0)
      .map(({ offer }) => offer.id);
    const query = within(brief.query, stratum);
    const notin = [...[query.ask_contract_id?.notin ?? []].flat(), ...skipped];
    if (notin.length > 0) query.ask_contract_id = { ...query.ask_contract_id, notin };

    this.looks += 1;
    const found = await this.services.market.fetch(query, brief.pricing, brief.purpose, aim);
    for (const quote of found.quotes) this.known.set(quote.offer.id, quote);
    const kind = name === "market" ? name : found.quotes.length + skipped.length > 0 ? "stratum" : "barren";
    this.covered.set(name, { until: later(found.at, LOOK_LIFE_MS[kind]), upTo: found.through ?? upTo });
    return found;
  }

  /** An offer that is gone would set the bar too high. */
  private async checkFavourites(brief: Brief, judge: () => Appetite): Promise<Appetite> {
    let appetite = judge();
    const isStale = (id: number) => this.ageOf(this.known.get(id)?.at ?? new Date(0)) >= QUOTE_LIFE_MS;
    for (const runnersUp of RUNNERS_UP) {
      if (!appetite.favourites(0).some(isStale)) break;
      const ids = appetite.favourites(runnersUp).filter(isStale);
      this.looks += 1;
      const quotes = await Promise.all(ids.map((id) => this.services.market.quote(id, brief.pricing)));
      for (const id of ids) this.known.delete(id);
      for (const quote of quotes) {
        if (quote && brokenClauses(brief.query, quote.row).length === 0) this.known.set(quote.offer.id, quote);
      }
      appetite = judge();
    }
    return appetite;
  }
}
