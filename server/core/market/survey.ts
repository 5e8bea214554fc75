import { type Clock, HOUR, MINUTE, msBetween, SECOND } from "../../lib/clock";
import type { Pricing } from "../../vast/client";
import { matches, within } from "../../vast/filter/match";
import type { OfferQuery } from "../../vast/filter/parse";
import { type Aim, byPrice } from "../../vast/narrow";
import type { Offer } from "../../vast/types";
import type { Purpose } from "./allowance";
import type { Estimator } from "./estimate";
import { type Market, QUOTE_LIFE_MS } from "./market";
import type { Found, Quote } from "./stored";
import { type Ceiling, type Stratum, strataOf } from "./strata";

/** What a decision wants of the market, given the offers known so far. */
export interface Appetite {
  /** The offers that it takes, and this many runners-up. */
  favourites(runnersUp: number): number[];
  ceiling: Ceiling;
  /** It has a place that no known offer suits. */
  lacking: boolean;
  /** The highest price at which unmeasured hardware could fill such a place; otherwise 0. */
  anyUpTo: number;
}

export interface Surveying {
  market: Pick<Market, "fetch" | "quote">;
  clock: Clock;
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
/** Enough for most strata to be read in one call. */
const FIRST_ROWS = 60;
const WHOLE_MARKET = "market";
const LOOKS_PER_STRATUM = 3;
/** Looks that may find offers. While none of those will do, nothing lowers the ceilings, and each look is dear. */
const FRUITFUL_LOOKS = { sated: 16, unsated: 3 };
/** A market this small is kept whole, which takes one call. */
const SMALL_MARKET = 64;
/** How long a look stands. A stratum with nothing under its ceiling is seldom about to hold the best offer. */
const LOOK_LIFE_MS = { market: 30 * SECOND, stratum: 2 * MINUTE, barren: 30 * MINUTE };
/** Ceilings wobble, so a look goes a little higher, and then serves the next survey too. */
const HEADROOM = 1.02;
/** A known offer is fetched again after this long, in case its price has fallen; sooner in a small market where none will do. */
const REFETCH_MS = { usual: 6 * HOUR, lacking: 5 * MINUTE };

/**
 * Keeps the offers of one search that could matter to a decision, for very few rows: it checks that its favourites are
 * still there, and asks each stratum only for unknown offers that are cheap enough to beat them.
 */
export class Survey {
  /** What it has taken so far. */
  readonly spent = { looks: 0, rows: 0 };
  private known = new Map<number, Quote>();
  private complete = false;
  private readonly covered = new Map<string, { at: Date; kind: keyof typeof LOOK_LIFE_MS; upTo: number }>();

  constructor(private readonly services: Surveying) {}

  get found(): Found {
    const quotes = [...this.known.values()].sort(byPrice);
    return { quotes, at: this.services.clock.now(), complete: this.complete, through: null };
  }

  /** Pauses after each search, since Vast allows few a minute. `found` holds what it has learned so far. */
  async *steps(brief: Brief, stored: Pick<Found, "quotes" | "complete"> | undefined): AsyncGenerator<void, void> {
    this.known = new Map(stored?.quotes.map((quote) => [quote.offer.id, quote]));
    this.complete = stored?.complete ?? false;
    const judge = () => brief.judge([...this.known.values()].map(({ offer }) => offer));

    let appetite = await this.checkFavourites(brief, judge);
    for (const [name, { at, kind }] of this.covered) {
      const lifeMs = LOOK_LIFE_MS[kind === "barren" && appetite.lacking ? "stratum" : kind];
      if (this.ageOf(at) >= lifeMs) this.covered.delete(name);
    }

    const mayBeSmall = this.complete || this.known.size === 0;
    if ((mayBeSmall || appetite.anyUpTo > 0) && !this.covered.has(WHOLE_MARKET)) {
      const aim = {
        wanted: 2 * ROWS_PER_LOOK,
        finishUnder: SMALL_MARKET,
        upTo: mayBeSmall ? undefined : appetite.anyUpTo,
      };
      const refetchMs = this.complete && appetite.lacking ? REFETCH_MS.lacking : REFETCH_MS.usual;
      this.complete = (await this.look(brief, WHOLE_MARKET, {}, aim, refetchMs)).complete;
      if (!this.complete) yield;
      appetite = judge();
    }
    if (this.complete) return;

    const strataNow = () => strataOf(brief.query, brief.estimator, [...this.known.values()], appetite.ceiling);
    let strata = strataNow();
    const looksAt = new Map<string, number>();
    const looksOf = ({ name }: Stratum) => looksAt.get(name) ?? 0;
    for (let fruitful = 0; fruitful < FRUITFUL_LOOKS[appetite.anyUpTo > 0 ? "unsated" : "sated"]; ) {
      // Once some offer will do, each stratum has its first look before any has a second, lest a few use them all up.
      const [next] = strata
        .filter((stratum) => looksOf(stratum) < LOOKS_PER_STRATUM && !this.isCovered(stratum.name, stratum.upTo))
        .sort((a, b) => (appetite.anyUpTo > 0 ? 0 : looksOf(a) - looksOf(b)));
      if (!next) break;
      looksAt.set(next.name, looksOf(next) + 1);
      const wanted = ROWS_PER_LOOK + appetite.favourites(0).length;
      const aim = { wanted, upTo: next.upTo * HEADROOM, firstRows: appetite.anyUpTo > 0 ? undefined : FIRST_ROWS };
      if ((await this.look(brief, next.name, next.query, aim, REFETCH_MS.usual)).quotes.length > 0) {
        fruitful += 1;
        appetite = judge();
        // Every find lowers the ceilings of the other strata.
        strata = strataNow();
      }
      yield;
    }
  }

  private ageOf(at: Date): number {
    return msBetween(at, this.services.clock.now());
  }

  private isCovered(name: string, upTo: number): boolean {
    const last = this.covered.get(name);
    return last !== undefined && last.upTo >= upTo;
  }

  private async look(
    brief: Brief,
    name: string,
    stratum: OfferQuery,
    aim: Omit<Aim, "diskGb">,
    refetchMs: number,
  ): Promise<Found> {
    const { upTo = Number.POSITIVE_INFINITY } = aim;
    const skipped = [...this.known.values()]
      .filter(({ offer, at }) => offer.dphTotal <= upTo && this.ageOf(at) < refetchMs)
      .filter(({ row }) => matches(stratum, row))
      .map(({ offer }) => offer.id);
    const query = within(brief.query, stratum);
    const notin = [...[query.ask_contract_id?.notin ?? []].flat(), ...skipped];
    if (notin.length > 0) query.ask_contract_id = { ...query.ask_contract_id, notin };

    this.spent.looks += 1;
    const found = await this.services.market.fetch(query, brief.pricing, brief.purpose, aim);
    this.spent.rows += found.rows;
    for (const quote of found.quotes) this.known.set(quote.offer.id, quote);
    const kind = name === WHOLE_MARKET ? name : found.quotes.length + skipped.length > 0 ? "stratum" : "barren";
    this.covered.set(name, { at: found.at, kind, upTo: found.through ?? upTo });
    return found;
  }

  /** An offer that is gone would set the bar too high. */
  private async checkFavourites(brief: Brief, judge: () => Appetite): Promise<Appetite> {
    let appetite = judge();
    const isStale = (id: number) => this.ageOf(this.known.get(id)?.at ?? new Date(0)) >= QUOTE_LIFE_MS;
    for (const runnersUp of RUNNERS_UP) {
      if (!appetite.favourites(0).some(isStale)) break;
      const ids = appetite.favourites(runnersUp).filter(isStale);
      this.spent.looks += 1;
      this.spent.rows += ids.length;
      const quotes = await Promise.all(ids.map((id) => this.services.market.quote(id, brief.pricing)));
      for (const id of ids) this.known.delete(id);
      for (const quote of quotes) {
        if (quote && matches(brief.query, quote.row)) this.known.set(quote.offer.id, quote);
      }
      appetite = judge();
    }
    return appetite;
  }
}
