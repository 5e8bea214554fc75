import { createEstimator, type Estimator, type PastResult } from "../../server/core/market/estimate";
import { queryOf } from "../../server/core/workloads/query";
import { plan } from "../../server/features/autopilot/scaler/plan";
import { groupBy } from "../../server/lib/group-by";
import { type Offer as Listing, offerRow, storageDph } from "../../server/simulator/model/offer";
import type { Policy } from "../../server/store/shapes/policy";
import { matches } from "../../server/vast/filter/match";
import { parseRows } from "../../server/vast/narrow";
import type { Offer } from "../../server/vast/types";
import { trueRateOf } from "./fleet";
import { WORKLOAD } from "./market";
import { outlookOf, policyWith } from "./scaler";
import type { Strategy } from "./simulate";

/** To save time, it plans from the best this many of each size class, by price and download over the true rate. */
const BEST_OF_A_SIZE = 12;
const DOWNLOAD_SPREAD_OVER_HOURS = 24;
const sizeClassOf = ({ traits }: Listing) => Math.round(2 * Math.log2(traits.trueRate));

const rigOf = ({ fields }: Listing) => ({
  machineId: fields.machine_id,
  gpuName: fields.gpu_name,
  numGpus: fields.num_gpus,
});

/** The product's planner, shown the market for free and told every machine's true rate. It foresees no failure. */
export function allKnowing(changes: Partial<Policy> = {}): Strategy {
  const policy = policyWith(changes);
  const query = queryOf(WORKLOAD.filter);
  const dearest = Number(query.dph_total?.lte);
  const { diskGb, dataGb } = WORKLOAD;

  return (world) => {
    const { fleet, listings, clock } = world;

    function bestOnSale(): Listing[] {
      const costed = [...listings.onSale.open.values()]
        .filter(({ fields }) => fields.dph_base <= dearest)
        .map((listing) => {
          const { dph_base, storage_cost, inet_down_cost } = listing.fields;
          const fixed = storageDph(storage_cost, diskGb) + (inet_down_cost * dataGb) / DOWNLOAD_SPREAD_OVER_HOURS;
          return { listing, cost: (dph_base + fixed) / listing.traits.trueRate };
        });
      return [...groupBy(costed, ({ listing }) => sizeClassOf(listing)).values()].flatMap((ofSize) =>
        ofSize
          .sort((a, b) => a.cost - b.cost)
          .slice(0, BEST_OF_A_SIZE)
          .map(({ listing }) => listing),
      );
    }

    function offersOf(listing: Listing): Offer[] {
      const row = offerRow(listing, { diskGb, bid: false, now: clock.now().getTime() });
      return !matches(query, row) ? [] : parseRows([row], diskGb).map(({ offer }) => offer);
    }

    let offers: Offer[] = [];
    let estimator: Estimator;
    let fleetSeen = "";
    let acted = false;
    return async (moment) => {
      const { hours } = moment;
      const fleetNow = `${Math.floor(hours)} ${moment.hasWork} ${moment.targetRate} ${fleet.deaths.length} ${fleet.results.length} ${fleet.rentals.filter(({ degraded }) => degraded).length}`;
      if (fleetNow === fleetSeen && !acted) return;
      if (fleetNow !== fleetSeen) {
        fleetSeen = fleetNow;
        const shown = bestOnSale();
        offers = shown.flatMap(offersOf);
        const truth: PastResult[] = [
          ...shown.map((listing) => ({ ...rigOf(listing), rate: listing.traits.trueRate })),
          ...fleet.rentals.map(({ rig, traits }) => ({ ...rig, rate: traits.trueRate })),
        ];
        const failures = fleet.results.filter(({ rate }) => rate === null);
        estimator = createEstimator([...failures, ...truth], WORKLOAD, clock.now());
      }
      const { inputFor } = outlookOf(world, moment, {
        policy,
        estimator,
        rateOf: (rental) => ({
          rate: rental.degraded ? trueRateOf(rental, hours) : rental.traits.trueRate,
          rateSource: "benchmark",
        }),
      });
      offers = offers.filter(({ id }) => listings.onSale.open.has(id));
      const { actions } = plan(inputFor(offers));
      acted = actions.length > 0;
      for (const action of actions) {
        if (action.kind === "rent") world.rent(action.offerId, null);
        else fleet.remove(action.instanceId, action.kind, hours);
      }
    };
  };
}
