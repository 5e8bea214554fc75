import { EXPECTED_RENTAL_HOURS, hardwareName, median } from "../market/estimate";
import { isBooting, totalRate, type Worker } from "./capacity";
import type { Candidate } from "./plan-types";

/** Unmeasured workers allowed at once. It bounds the loss from a wrong guess. */
export const MAX_TRIALS = 3;
/** An offer looks this much dearer if its host already carries the whole target. */
const HOST_CROWDING_PENALTY = 0.5;
/** While the fleet is short, an offer looks this much dearer for each hour that it is expected to take to work. */
const WAITING_PENALTY = 0.2;
const REPEATED_TRIAL_PENALTY = 1.5;

export interface Choice {
  candidate: Candidate;
  /** The expected rate; for unmeasured hardware, a guess or null. */
  rate: number | null;
  costPerUnit: number | null;
  trial: boolean;
}

/** Offers worth renting. Unmeasured hardware gets a rate guessed from Vast's `dlperf`, only to place its trial. */
export function shortlist(candidates: readonly Candidate[]): Choice[] {
  const ratePerRootDlperf = median(
    candidates.flatMap(({ estimate, dlperf }) => (estimate.rate && dlperf ? [estimate.rate / Math.sqrt(dlperf)] : [])),
  );
  return candidates
    .filter(({ estimate }) => estimate.warnings.length === 0 && estimate.rate !== 0)
    .map((candidate) => {
      const { estimate, dlperf, dphTotal } = candidate;
      if (estimate.rate) return { candidate, rate: estimate.rate, costPerUnit: estimate.costPerUnit, trial: false };
      const guess = ratePerRootDlperf && dlperf ? ratePerRootDlperf * Math.sqrt(dlperf) : null;
      const costPerUnit = guess && (dphTotal + estimate.startupCost / EXPECTED_RENTAL_HOURS) / guess;
      return { candidate, rate: guess ?? estimate.gate, costPerUnit, trial: true };
    });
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

/**
 * The choice with the lowest cost per wanted unit, given the workers that we have. Output beyond `wantedRate` is paid
 * for but counts as nothing, so a small gap is not filled with a huge machine.
 */
export function cheapest(
  choices: readonly Choice[],
  workers: readonly Worker[],
  { targetRate, wantedRate, urgent }: { targetRate: number; wantedRate: number; urgent: boolean },
): Choice | undefined {
  const trials = workers.filter((worker) => worker.rateSource === "guess");
  const onTrial = new Set(trials.map(hardwareName));
  // Offers on one machine may share its GPUs.
  const justRented = new Set(workers.filter(isBooting).map((worker) => worker.machineId));
  const fleetRate = Math.max(targetRate, totalRate(workers), 1);
  const hostShare = new Map<number | null, number>();
  for (const { hostId, rate } of workers) {
    if (hostId !== null) hostShare.set(hostId, (hostShare.get(hostId) ?? 0) + (rate ? rate / fleetRate : 1));
  }

  let best: { choice: Choice; rank: [number, number, number] } | undefined;
  for (const choice of choices) {
    const { candidate, rate, costPerUnit, trial } = choice;
    if (justRented.has(candidate.machineId) || (trial && trials.length >= MAX_TRIALS)) continue;
    const cost =
      costPerUnit !== null && rate
        ? costPerUnit * Math.max(1, rate / Math.max(wantedRate, 1e-9))
        : (candidate.dphTotal + candidate.estimate.startupCost / EXPECTED_RENTAL_HOURS) /
          Math.sqrt(candidate.dlperf || 1);
    const crowding = 1 + HOST_CROWDING_PENALTY * (hostShare.get(candidate.hostId) ?? 0);
    const repeated = trial && onTrial.has(hardwareName(candidate)) ? REPEATED_TRIAL_PENALTY : 1;
    const { bootHours, failureChance } = candidate.estimate;
    const waiting = urgent ? 1 + (WAITING_PENALTY * bootHours) / (1 - failureChance) : 1;
    const rank: [number, number, number] = [
      Number(costPerUnit === null),
      cost * crowding * repeated * waiting,
      candidate.offerId,
    ];
    if (!best || (rank[0] - best.rank[0] || rank[1] - best.rank[1] || rank[2] - best.rank[2]) < 0) {
      best = { choice, rank };
    }
  }
  return best?.choice;
}
