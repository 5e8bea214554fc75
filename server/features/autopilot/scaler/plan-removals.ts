import { plural } from "../../../lib/text";
import type { PlannedAction } from "../../../store/shapes/plans";
import type { Need, Worker } from "./capacity";
import {
  costPerUnit,
  isActive,
  isBooting,
  isOutgoing,
  isRunning,
  LIVE_RATE_SLACK,
  meets,
  remainingWithout,
  takesNoTask,
  totalRate,
} from "./capacity";
import { ratePerHour, unitCost } from "./words";

/** Booting workers insure each other, so only a plain excess is cancelled. */
export const BOOTING_SLACK = 1.5;

export function dearestFirst(workers: readonly Worker[]): Worker[] {
  return workers.toSorted(
    (a, b) =>
      Number(isOutgoing(b)) - Number(isOutgoing(a)) ||
      Number(b.outdated ?? 0) - Number(a.outdated ?? 0) ||
      costPerUnit(b) - costPerUnit(a) ||
      b.dph - a.dph ||
      b.id - a.id,
  );
}

const wobbles = (worker: Worker) => worker.rateSource === "live";

const withSlack = (need: Need, spareRate: number, slack: number) =>
  Math.max(need.rate * slack, need.rate + spareRate * slack);

/** What must remain of these workers' output for a running one to be drained. */
export const rateToKeep = (workers: readonly Worker[], need: Need, spareRate: number) =>
  withSlack(need, spareRate, workers.some(wobbles) ? LIVE_RATE_SLACK : 1);

function canSpare(worker: Worker, workers: readonly Worker[], need: Need, spareRate: number): boolean {
  if (takesNoTask(worker)) return true;
  const rest = remainingWithout(workers, worker);
  if (isOutgoing(worker)) return meets(rest, need);
  // A trial is left to finish: its measurement is what it was rented for.
  if (isBooting(worker) && worker.rateSource === "guess" && need.rate > 0) return false;
  const rate = isBooting(worker) ? withSlack(need, spareRate, BOOTING_SLACK) : rateToKeep(rest, need, spareRate);
  const healthy = rest.filter((other) => !isOutgoing(other));
  return meets(healthy, { ...need, rate });
}

/** Whether a worker is plainly needed, from sums that are taken once. `canSpare` reads the whole fleet for each. */
function plainlyNeededAmong(workers: readonly Worker[], need: Need, spareRate: number) {
  const counts = (worker: Worker) => !worker.doubted && !isOutgoing(worker) && worker.rateSource !== "guess";
  const counted = workers.filter(counts);
  const running = counted.filter(isRunning);
  const slack = running.filter(wobbles).length > 1 ? LIVE_RATE_SLACK : 1;
  const runningSurplus = totalRate(running) - withSlack(need, spareRate, slack);
  const bootingSurplus = totalRate(counted) - withSlack(need, spareRate, BOOTING_SLACK);
  return (worker: Worker) =>
    counts(worker) &&
    (workers.length <= need.instances ||
      (worker.rate ?? 0) > (isRunning(worker) ? runningSurplus : bootingSurplus) + 1e-6);
}

/** A dearer worker stays only for the margin on rates. Were the cheaper to go instead, noise would have chosen. */
function waitsBehindDearer(worker: Worker, workers: readonly Worker[], need: Need, spareRate: number): boolean {
  if (!isRunning(worker) || isOutgoing(worker) || !workers.some(wobbles)) return false;
  const isDearer = (other: Worker) =>
    other.dph > worker.dph &&
    costPerUnit(other) > costPerUnit(worker) * LIVE_RATE_SLACK &&
    // Behind a much larger one, many could wait.
    (other.rate ?? 0) <= 2 * (worker.rate ?? 0);
  const isKeptByMargin = (other: Worker) => {
    const rest = remainingWithout(workers, other);
    return rest.some(wobbles) && totalRate(rest) * LIVE_RATE_SLACK >= need.rate + spareRate;
  };
  return workers.some((other) => isRunning(other) && !other.pinned && isDearer(other) && isKeptByMargin(other));
}

function explain(worker: Worker, rest: readonly Worker[], need: Need): string {
  if (takesNoTask(worker)) return "It takes no task: its script is too old, or its run keeps ending.";
  if (worker.hasTask === false) {
    return `No task is left for it, so the fleet shrinks to ${plural(need.instances, "worker")}.`;
  }
  if (need.rate === 0) return `No capacity is needed, so the fleet shrinks to ${plural(need.instances, "worker")}.`;
  const covered = `${ratePerHour(totalRate(rest))} remains for a target of ${ratePerHour(need.rate)}`;
  if (worker.useless) return `It does no work; ${covered}.`;
  if (worker.replaced) return `A rollout has replaced it; ${covered}.`;
  if (worker.ending) return `Its contract is about to end; ${covered}.`;
  if (worker.degraded)
    return `Its output fell${worker.rate === null ? "" : ` to ${ratePerHour(worker.rate)}`}; ${covered}.`;
  if (isBooting(worker)) return `It is still booting and no longer needed; ${covered}.`;
  if (worker.outdated) return `It can be spared, and a rollout would replace it; ${covered}.`;
  const cost = worker.rate ? `at ${unitCost(costPerUnit(worker))}` : "with no known rate";
  return `It is the dearest worker that can be spared, ${cost}; ${covered}.`;
}

/** Drains what is not needed, dearest first. A booting worker has no work to finish, so it is cancelled instead. */
export function planRemovals(all: readonly Worker[], need: Need, spareRate: number) {
  let kept = all.filter(isActive);
  const actions: PlannedAction[] = [];
  const [booting, running] = [dearestFirst(kept.filter(isBooting)), dearestFirst(kept.filter(isRunning))];
  let isPlainlyNeeded = plainlyNeededAmong(kept, need, spareRate);
  for (const worker of need.rate === 0 ? [...booting, ...running] : [...running, ...booting]) {
    if (worker.pinned || worker.held || isPlainlyNeeded(worker) || !canSpare(worker, kept, need, spareRate)) continue;
    if (need.rate > 0 && waitsBehindDearer(worker, kept, need, spareRate)) continue;
    const reason = explain(worker, remainingWithout(kept, worker), need);
    actions.push({ kind: isRunning(worker) ? "drain" : "cancel", instanceId: worker.id, reason });
    kept = kept.filter((other) => other !== worker);
    isPlainlyNeeded = plainlyNeededAmong(kept, need, spareRate);
  }
  return { actions, kept };
}
