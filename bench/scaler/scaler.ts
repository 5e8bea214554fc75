import { createEstimator, type Estimator, handoverHours } from "../../server/core/market/estimate";
import { benchmarkGate } from "../../server/core/workloads/benchmark-gate";
import { toCandidates } from "../../server/features/autopilot/scaler/candidates";
import type { Worker } from "../../server/features/autopilot/scaler/capacity";
import { LOSS_MEMORY_MS, lessonsOf } from "../../server/features/autopilot/scaler/losses";
import { PRICE_RISE_ALLOWED } from "../../server/features/autopilot/scaler/perform";
import type { PlanInput } from "../../server/features/autopilot/scaler/plan-types";
import { Scout } from "../../server/features/autopilot/scaler/scout";
import type { Outlook } from "../../server/features/autopilot/scaler/situation";
import { spareRate } from "../../server/features/autopilot/scaler/spare";
import { msBetween } from "../../server/lib/clock";
import { DEFAULT_POLICY, type Policy } from "../../server/store/shapes/policy";
import { DEFAULT_SETTINGS } from "../../server/store/shapes/settings";
import type { Offer } from "../../server/vast/types";
import { observedRate } from "./baselines";
import type { Rental } from "./fleet";
import { MAX_DPH, TARGET_RATE, WORKLOAD } from "./market";
import type { Moment, Strategy, World } from "./simulate";

/** To save time, a fleet that lacks nothing and has not changed is planned for only this often. */
const QUIET_HOURS = 0.5;

export const policyWith = (changes: Partial<Policy>): Policy => ({
  ...DEFAULT_POLICY,
  mode: "auto",
  targetRate: TARGET_RATE,
  maxDph: MAX_DPH,
  ...changes,
});

type Rated = Pick<Worker, "rate" | "rateSource">;

function expectedOf({ rig, dph }: Rental, estimator: Estimator): Rated {
  const { rate } = estimator.expectedRate(rig);
  return rate === null ? { rate: benchmarkGate(WORKLOAD, dph), rateSource: "guess" } : { rate, rateSource: "expected" };
}

/** What `readSituation` would read from the database. */
export function outlookOf(
  { fleet, clock }: World,
  { hours, targetRate, hasWork }: Moment,
  knowledge: { policy: Policy; estimator: Estimator; rateOf(running: Rental): Rated },
) {
  const { policy, estimator, rateOf } = knowledge;
  const now = clock.now();
  const workers = fleet.rentals.map((rental): Worker => {
    const { id, state, dph, degraded, rig, endsAt } = rental;
    const rated = rental.provenAt === null ? expectedOf(rental, estimator) : rateOf(rental);
    const ending = endsAt <= hours + handoverHours({});
    return { id, name: `#${id}`, state, dph, degraded, ending, pinned: false, ...rig, ...rated };
  });
  const recent = fleet.deaths.filter(({ killedAt }) => killedAt && msBetween(killedAt, now) < LOSS_MEMORY_MS);
  const { lostAtMs, avoidedMachines } = lessonsOf(recent, now);
  const outlook: Outlook = {
    ...{ workload: WORKLOAD, policy, workers, estimator, avoidedMachines },
    need: { rate: targetRate, instances: 0 },
    backlog: null,
    busyMachines: new Set(fleet.rentals.map(({ machine }) => machine.id)),
    takenOffers: new Set(),
  };
  const inputFor = (offers: Offer[]): PlanInput => ({
    ...outlook,
    candidates: toCandidates(
      offers.filter(({ machineId }) => !fleet.isBanned(machineId, hours)),
      outlook,
    ),
    room: { dph: MAX_DPH - fleet.dph, instances: DEFAULT_SETTINGS.maxInstances - workers.length },
    spareRate: spareRate(workers, lostAtMs, { targetRate, maxSparePercent: policy.maxSparePercent }),
    kinds: estimator.kinds,
    grow: hasWork,
    rentalsBlocked: null,
    removalsBlocked: null,
  });
  return { outlook, inputFor };
}

/** The product's scout, survey, estimator and planner. */
export function scaler(changes: Partial<Policy> = {}): Strategy {
  const policy = policyWith(changes);
  return (world) => {
    const { fleet, searching, clock } = world;
    const scout = new Scout(searching);
    const refused = new Set<number>();
    let settled: string | null = null;
    let latest: { key: string; estimator: Estimator } | undefined;

    /** To save time, one serves until there is a new result, for an hour at most. */
    function estimatorAt({ hours }: Moment): Estimator {
      const key = `${Math.floor(hours)} ${fleet.results.length}`;
      if (latest?.key !== key) latest = { key, estimator: createEstimator(fleet.results, WORKLOAD, clock.now()) };
      return latest.estimator;
    }

    return async (moment) => {
      const fleetNow = JSON.stringify([
        moment.targetRate,
        moment.hasWork,
        fleet.rentals.map(({ id, state, degraded }) => [id, state, degraded]),
      ]);
      if (fleetNow === settled && !scout.isSearching && !Number.isInteger(moment.hours / QUIET_HOURS)) return;
      refused.clear();
      for (let again = true; again && clock.now() < moment.until; ) {
        const estimator = estimatorAt(moment);
        const seen = outlookOf(world, moment, { policy, estimator, rateOf: observedRate });
        const inputFor = (offers: Offer[]) => seen.inputFor(offers.filter(({ id }) => !refused.has(id)));
        // The product plans every five seconds, so a survey goes on for as long as it makes calls.
        for (let before = 0; before < clock.now().getTime() && clock.now() < moment.until; ) {
          before = clock.now().getTime();
          await scout.refresh(seen.outlook, inputFor);
        }
        const { actions, obstacle } = scout.plan(inputFor, null);
        settled = obstacle === null ? fleetNow : null;
        again = actions.length > 0;
        for (const action of actions) {
          if (action.kind !== "rent") {
            fleet.remove(action.instanceId, action.kind, moment.hours);
            continue;
          }
          const quote = await searching.market.quote(action.offerId, { diskGb: WORKLOAD.diskGb, interruptible: false });
          const holds = quote && quote.offer.dphTotal <= action.dph * PRICE_RISE_ALLOWED;
          if (!holds || !world.rent(action.offerId, null)) refused.add(action.offerId);
        }
      }
    };
  };
}
