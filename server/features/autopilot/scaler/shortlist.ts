import { hardwareName } from "../../../core/market/estimate";
import { fitRates, type Guesses } from "../../../core/market/rate-fit";
import { isBooting, totalRate, type Worker } from "./capacity";
import type { Candidate, PlanInput } from "./plan-types";

/** Unmeasured workers allowed at once. It bounds the loss from a wrong guess, so it does not apply to a head count. */
export const MAX_TRIALS = 3;
/** An offer looks this much dearer if its host already carries the whole target. */
const HOST_CROWDING_PENALTY = 0.5;
/** While the fleet is short, an offer looks this much dearer for each hour that it is expected to take to work. */
const WAITING_PENALTY = 0.2;
/** A lost worker costs a boot, an hour under the target and a spare. An offer looks 5% dearer for each 1% of downtime. */
const DOWNTIME_PENALTY = 5;
const USUAL_RELIABILITY = 0.99;
/** And this much dearer if it is sure to fail, as judged by its record with us. */
const FAILURE_PENALTY = 0.3;
const REPEATED_TRIAL_PENALTY = 1.5;
/** It puts an offer with no cost per unit after all that have one. */
const UNKNOWN_COST_PENALTY = 1e9;

export interface Choice {
  candidate: Candidate;
  /** The expected rate; for unmeasured hardware, a guess or null. */
  rate: number | null;
  costPerUnit: number | null;
  trial: boolean;
  guesses: Guesses;
}

/** Gives an offer's choice, or none if it is not worth renting. Unmeasured hardware gets a guessed rate. */
export function shortlister({ kinds, candidates }: Pick<PlanInput, "kinds" | "candidates">) {
  const guessesAt = fitRates(kinds, candidates);
  return (candidate: Candidate): Choice[] => {
    const { estimate } = candidate;
    if (estimate.warnings.length > 0 || estimate.rate === 0) return [];
    const guesses = guessesAt(candidate);
    const guess = guesses.byCount ?? guesses.byDlperf;
    const costPerUnit = estimate.costPerUnit ?? (guess && estimate.dphAllIn / guess);
    return [{ candidate, rate: estimate.rate ?? guess ?? estimate.gate, costPerUnit, trial: !estimate.rate, guesses }];
  };
}

/** How much dearer an offer looks for the chance of losing it. */
export function riskOf({ candidate: { reliability, estimate } }: Choice): number {
  const downtime = 1 - (reliability ?? USUAL_RELIABILITY);
  return 1 + DOWNTIME_PENALTY * downtime + FAILURE_PENALTY * estimate.failureChance;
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

/** How much dearer an offer looks beside the workers that we have. Null if it may not be rented now. */
export function hindrance(workers: readonly Worker[], aim: { targetRate: number; forHeadCount?: boolean }): Rank {
  const trials = workers.filter((worker) => worker.rateSource === "guess");
  const onTrial = new Set(trials.map(hardwareName));
  // Offers on one machine may share its GPUs.
  const justRented = new Set(workers.filter(isBooting).map((worker) => worker.machineId));
  const fleetRate = Math.max(aim.targetRate, totalRate(workers), 1);
  const hostShare = new Map<number | null, number>();
  for (const { hostId, rate } of workers) {
    if (hostId !== null) hostShare.set(hostId, (hostShare.get(hostId) ?? 0) + (rate ? rate / fleetRate : 1));
  }

  return ({ candidate, trial }) => {
    if (justRented.has(candidate.machineId) || (trial && !aim.forHeadCount && trials.length >= MAX_TRIALS)) return null;
    const crowding = 1 + HOST_CROWDING_PENALTY * (hostShare.get(candidate.hostId) ?? 0);
    return crowding * (trial && onTrial.has(hardwareName(candidate)) ? REPEATED_TRIAL_PENALTY : 1);
  };
}

/**
 * Ranks by cost per wanted unit, given the workers that we have. Output beyond `wantedRate` is paid for but counts as
 * nothing, so a small gap is not filled with a huge machine.
 */
export function ranking(
  workers: readonly Worker[],
  aim: { targetRate: number; wantedRate: number; urgent: boolean; forHeadCount?: boolean },
): Rank {
  const { targetRate, wantedRate, urgent } = aim;
  const hindranceOf = hindrance(workers, aim);
  return (choice) => {
    const factor = hindranceOf(choice);
    if (factor === null) return null;
    const { candidate, rate, costPerUnit } = choice;
    const { bootHours, failureChance, dphAllIn } = candidate.estimate;
    const cost =
      costPerUnit !== null && rate
        ? (costPerUnit * Math.max(wantedRate, rate)) / (wantedRate > 0 ? wantedRate : 1)
        : (UNKNOWN_COST_PENALTY * dphAllIn) / Math.sqrt(candidate.dlperf || 1);
    const waiting = urgent ? 1 + (WAITING_PENALTY * bootHours) / (1 - failureChance) : 1;
    return cost * factor * waiting * (targetRate > 0 ? riskOf(choice) : 1);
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
