import { hardwareName } from "../../../core/market/estimate";
import { groupBy } from "../../../lib/group-by";
import { median } from "../../../lib/median";
import { isBooting, totalRate, type Worker } from "./capacity";
import type { Candidate } from "./plan-types";

/** Unmeasured workers allowed at once. It bounds the loss from a wrong guess, so it does not apply to a head count. */
export const MAX_TRIALS = 3;
/** An offer looks this much dearer if its host already carries the whole target. */
const HOST_CROWDING_PENALTY = 0.5;
/** While the fleet is short, an offer looks this much dearer for each hour that it is expected to take to work. */
const WAITING_PENALTY = 0.2;
const REPEATED_TRIAL_PENALTY = 1.5;
/** It puts an offer with no cost per unit after all that have one. */
const UNKNOWN_COST_PENALTY = 1e9;

export interface Choice {
  candidate: Candidate;
  /** The expected rate; for unmeasured hardware, a guess or null. */
  rate: number | null;
  costPerUnit: number | null;
  trial: boolean;
}

/**
 * Gives an offer's choice, or none if it is not worth renting. Unmeasured hardware gets a rate guessed from Vast's
 * `dlperf`, only to place its trial. Each measured kind has one vote in that, however many of its offers are known.
 */
export function shortlister(candidates: readonly Candidate[]): (candidate: Candidate) => Choice[] {
  const ratios = candidates.flatMap((candidate) => {
    const { estimate, dlperf } = candidate;
    return estimate.rate && dlperf ? { kind: hardwareName(candidate), ratio: estimate.rate / Math.sqrt(dlperf) } : [];
  });
  const ratePerRootDlperf = median(
    [...groupBy(ratios, ({ kind }) => kind).values()].flatMap(
      (ofKind) => median(ofKind.map(({ ratio }) => ratio)) ?? [],
    ),
  );
  return (candidate) => {
    const { estimate, dlperf } = candidate;
    if (estimate.warnings.length > 0 || estimate.rate === 0) return [];
    if (estimate.rate) return [{ candidate, rate: estimate.rate, costPerUnit: estimate.costPerUnit, trial: false }];
    const guess = ratePerRootDlperf && dlperf ? ratePerRootDlperf * Math.sqrt(dlperf) : null;
    return [{ candidate, rate: guess ?? estimate.gate, costPerUnit: guess && estimate.dphAllIn / guess, trial: true }];
  };
}

export function asWorker({ candidate, rate, trial }: Choice): Worker {
  const { offerId, machineId, hostId, gpuName, numGpus, dphTotal } = candidate;
  return {
    id: -offerId,
    name: `offer ${offerId}`,
    state: "requested",
    machineId,
    hostId,
    gpuName,
    numGpus,
    dph: dphTotal,
    rate,
    rateSource: trial ? "guess" : "expected",
    pinned: false,
    degraded: false,
  };
}

/** Lower is better, and it grows in step with the price. Null for a choice that may not be rented now. */
export type Rank = (choice: Choice) => number | null;

/**
 * Ranks by cost per wanted unit, given the workers that we have. Output beyond `wantedRate` is paid for but counts as
 * nothing, so a small gap is not filled with a huge machine.
 */
export function ranking(
  workers: readonly Worker[],
  aim: { targetRate: number; wantedRate: number; urgent: boolean; forHeadCount?: boolean },
): Rank {
  const { targetRate, wantedRate, urgent, forHeadCount } = aim;
  const trials = workers.filter((worker) => worker.rateSource === "guess");
  const onTrial = new Set(trials.map(hardwareName));
  // Offers on one machine may share its GPUs.
  const justRented = new Set(workers.filter(isBooting).map((worker) => worker.machineId));
  const fleetRate = Math.max(targetRate, totalRate(workers), 1);
  const hostShare = new Map<number | null, number>();
  for (const { hostId, rate } of workers) {
    if (hostId !== null) hostShare.set(hostId, (hostShare.get(hostId) ?? 0) + (rate ? rate / fleetRate : 1));
  }

  return ({ candidate, rate, costPerUnit, trial }) => {
    if (justRented.has(candidate.machineId) || (trial && !forHeadCount && trials.length >= MAX_TRIALS)) return null;
    const { bootHours, failureChance, dphAllIn } = candidate.estimate;
    const cost =
      costPerUnit !== null && rate
        ? (costPerUnit * Math.max(wantedRate, rate)) / (wantedRate > 0 ? wantedRate : 1)
        : (UNKNOWN_COST_PENALTY * dphAllIn) / Math.sqrt(candidate.dlperf || 1);
    const crowding = 1 + HOST_CROWDING_PENALTY * (hostShare.get(candidate.hostId) ?? 0);
    const repeated = trial && onTrial.has(hardwareName(candidate)) ? REPEATED_TRIAL_PENALTY : 1;
    const waiting = urgent ? 1 + (WAITING_PENALTY * bootHours) / (1 - failureChance) : 1;
    return cost * crowding * repeated * waiting;
  };
}

/** Best first. */
export function inOrder(choices: readonly Choice[], rank: Rank): { choice: Choice; cost: number }[] {
  return choices
    .flatMap((choice) => {
      const cost = rank(choice);
      return cost === null ? [] : { choice, cost };
    })
    .sort((a, b) => a.cost - b.cost || a.choice.candidate.offerId - b.choice.candidate.offerId);
}
