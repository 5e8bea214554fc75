import { type Clock, HOUR } from "../../server/lib/clock";
import { storageDph } from "../../server/simulator/model/offer";
import { DEFAULT_POLICY } from "../../server/store/shapes/policy";
import { Fleet } from "./fleet";
import { Listings, STEPS_PER_HOUR } from "./listings";
import { MAX_DPH, type Market, START_MS, TARGET_RATE, timeAt, WORKLOAD } from "./market";
import { during } from "./random";
import { createSearching, type Searching } from "./searching";

const WARM_UP_HOURS = 6;
const STEP_HOURS = 1 / STEPS_PER_HOUR;

/** What a strategy works with. Only the all-knowing one reads `listings`, or a rental's traits. */
export interface World {
  market: Market;
  listings: Listings;
  fleet: Fleet;
  searching: Searching;
  clock: Clock;
  /** False if the offer is gone or the cap has no room for it. */
  rent(offerId: number, bid: number | null): boolean;
}

export interface Moment {
  hours: number;
  /** Searches take time, and go on in the next step once this is reached. */
  until: Date;
  targetRate: number;
  hasWork: boolean;
}
export type Strategy = (world: World) => (moment: Moment) => Promise<void>;

/** Plays the market's days in steps of five minutes. */
export async function simulate(market: Market, strategy: Strategy) {
  let nowMs = START_MS;
  let hours = 0;
  const clock: Clock = {
    now: () => new Date(nowMs),
    async sleep(ms) {
      nowMs += ms;
    },
  };
  const listings = new Listings(market);
  const fleet = new Fleet(market.seed, listings);
  const searching = createSearching(listings.onSale, clock);

  function rent(offerId: number, bid: number | null): boolean {
    const listing = listings.onSale.open.get(offerId);
    searching.forget(offerId);
    if (!listing || (bid !== null && bid < listing.fields.min_bid)) return false;
    const { dph_base, storage_cost } = listing.fields;
    if (fleet.dph + (bid ?? dph_base) + storageDph(storage_cost, WORKLOAD.diskGb) > MAX_DPH) return false;
    // The boot begins when the search has ended.
    fleet.rent(listing, bid, (nowMs - START_MS) / HOUR);
    return true;
  }

  const act = strategy({ market, listings, fleet, searching, clock, rent });
  const total = { units: 0, unitsUpToTarget: 0, stepsAtTarget: 0, stepsWithWork: 0 };
  let idleHours = 0;
  for (let step = 0; step < market.hours * STEPS_PER_HOUR; step++) {
    hours = step / STEPS_PER_HOUR;
    nowMs = Math.max(nowMs, timeAt(hours).getTime());
    listings.moveTo(step);
    fleet.moveTo(hours);
    const hasWork = !during(market.lulls, hours);
    idleHours = hasWork ? 0 : idleHours + STEP_HOURS;
    const targetRate = idleHours > DEFAULT_POLICY.idleMinutes / 60 ? 0 : TARGET_RATE;
    await act({ hours, until: timeAt(hours + STEP_HOURS), targetRate, hasWork });

    fleet.bill(STEP_HOURS);
    if (!hasWork) continue;
    const output = fleet.output(hours);
    total.units += output * STEP_HOURS;
    total.unitsUpToTarget += Math.min(output, TARGET_RATE) * STEP_HOURS;
    if (hours < WARM_UP_HOURS) continue;
    total.stepsWithWork += 1;
    if (output >= TARGET_RATE) total.stepsAtTarget += 1;
  }

  return {
    /** Output above the target counts as nothing. */
    costPerUnit: fleet.dollars / total.unitsUpToTarget,
    surplus: total.units / total.unitsUpToTarget - 1,
    timeAtTarget: total.stepsAtTarget / total.stepsWithWork,
    rentals: fleet.rented,
    mostRowsInADay: Math.max(0, ...listings.onSale.rowsReturned.values()),
  };
}
export type Outcome = Awaited<ReturnType<typeof simulate>>;
