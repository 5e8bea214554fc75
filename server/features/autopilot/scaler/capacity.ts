import type { GpuKind } from "../../../core/market/hardware";
import { sum } from "../../../lib/sum";
import { BOOTING_STATES, type State } from "../../../store/shapes/states";

/** An instance as the planner and the guard see it. */
export interface Worker extends GpuKind {
  id: number;
  /** How decisions refer to it. */
  name: string;
  state: State;
  machineId: number;
  hostId: number | null;
  dph: number;
  /** What it delivers, or is expected to. Null when nothing at all is known. */
  rate: number | null;
  /** `benchmark` holds still, `live` wobbles, `expected` comes from history, and `guess` marks a trial. */
  rateSource: "benchmark" | "live" | "expected" | "guess";
  pinned: boolean;
  degraded: boolean;
  /** Its contract ends so soon that its replacement has to be ordered now. */
  ending?: boolean;
  /** A rollout is going to replace it. */
  outdated?: boolean;
  /** A rollout has its replacement ready, and waits until it can be spared. */
  replaced?: boolean;
  /** It is idle, or its run keeps ending, so it is no capacity at all. */
  useless?: boolean;
  /** The monitor suspects that it is dead, or it is not ready yet. */
  doubted?: boolean;
  hasTask?: boolean;
  /** It has a task, is about to take one, or has only just finished one. */
  held?: boolean;
}

/** What the fleet has to deliver right now. */
export interface Need {
  rate: number;
  instances: number;
}

export const isRunning = (worker: Worker) => worker.state === "running";
export const isBooting = (worker: Worker) => BOOTING_STATES.includes(worker.state);
export const isActive = (worker: Worker) => isRunning(worker) || isBooting(worker);
const isLost = (worker: Worker) => Boolean(worker.ending || worker.useless || worker.replaced);
export const isOutgoing = (worker: Worker) => worker.degraded || isLost(worker);
/** An outgoing worker counts as lost, so that its replacement is rented while it still works. No pin holds a contract. */
export const isDependable = (worker: Worker) =>
  isActive(worker) && !isLost(worker) && (!worker.degraded || worker.pinned);

/** A queue loses nothing with it, and its place under the limits may be all that a replacement lacks. */
export const takesNoTask = (worker: Worker) => worker.hasTask === false && Boolean(worker.useless);

export function totalRate(workers: readonly Worker[]): number {
  return sum(workers, (worker) => worker.rate);
}

export function meets(workers: readonly Worker[], need: Need): boolean {
  return totalRate(workers) >= need.rate - 1e-9 && workers.filter((worker) => !worker.useless).length >= need.instances;
}

export function costPerUnit(worker: Worker): number {
  return worker.rate ? worker.dph / worker.rate : Number.POSITIVE_INFINITY;
}

/**
 * What would have to meet the need if `worker` went. Only running workers stand in for a running one, because a
 * booting worker is an hour away and may fail; a guessed rate or a doubted worker stands in for nothing.
 */
export function remainingWithout(workers: readonly Worker[], worker: Worker): Worker[] {
  return workers
    .filter(
      (other) => other.id !== worker.id && !other.doubted && (isRunning(worker) ? isRunning(other) : isActive(other)),
    )
    .map((other) => (other.rateSource === "guess" ? { ...other, rate: null } : other));
}

/** Live rates wobble; without slack a good quarter of an hour would drain a worker and a bad one rent it back. */
export const LIVE_RATE_SLACK = 1.05;
/** Rates that differ by less than this share are the same rate, measured twice. */
export const BENCHMARK_ERROR = 0.03;
/** Anything lower is either a degraded worker or a lack of work, and more rentals cure neither. */
const LOWEST_SHARE_OF_BENCHMARK = 0.75;

/** A benchmark flatters some workers, so real output can lower a worker's rate. It never raises it. */
export function deliveredRate(benchRate: number, liveRate: number | null): Pick<Worker, "rate" | "rateSource"> {
  if (liveRate === null || liveRate >= benchRate * (1 - BENCHMARK_ERROR))
    return { rate: benchRate, rateSource: "benchmark" };
  return { rate: Math.max(liveRate, benchRate * LOWEST_SHARE_OF_BENCHMARK), rateSource: "live" };
}
