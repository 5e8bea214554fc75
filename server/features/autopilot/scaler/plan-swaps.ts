import { sum } from "../../../lib/sum";
import { instancesInWords } from "../../../lib/text";
import type { Basket } from "./basket";
import { costPerUnit, isBooting, isOutgoing, isRunning, type Need, totalRate, type Worker } from "./capacity";
import { BOOTING_SLACK, dearestFirst, rateToKeep } from "./plan-removals";
import type { PlanInput } from "./plan-types";
import { type Choice, hindrance, riskOf } from "./shortlist";
import { unitCost } from "./words";

export const MAX_BOOTING_FOR_SWAPS = 2;
/** A swap must save this share, after paying for the new worker's boot and its risks. */
const SWAP_SAVING = 0.08;
/** A machine that we have not measured is valued at this share of its kind's median, since some are slow. */
const SHARE_OF_MEDIAN = 0.96;
/** Output beyond what a swap releases counts at this share of its usual cost, and up to this share of the target. */
const SURPLUS = { worth: 0.8, most: 0.1 };
/** Only the dearest are weighed, which keeps the plan of a large fleet cheap. */
const MOST_WEIGHED = 24;

const isMovable = (worker: Worker) =>
  isRunning(worker) && !worker.pinned && Boolean(worker.rate) && worker.rateSource !== "guess";

function usualCost(workers: readonly Worker[]): number {
  const rated = workers.filter(({ rate }) => rate);
  return sum(rated, ({ dph }) => dph) / totalRate(rated);
}

/** The fleet once every booting worker runs and the surplus has been drained. */
function settled(workers: readonly Worker[], goal: Need): Worker[] {
  const kept = new Set(workers);
  let surplus = totalRate(workers) - goal.rate;
  for (const worker of dearestFirst(workers)) {
    if (worker.pinned || kept.size <= goal.instances || (worker.rate ?? 0) > surplus + 1e-9) continue;
    kept.delete(worker);
    surplus -= worker.rate ?? 0;
  }
  return [...kept];
}

/** Whether one more booting worker of some rate would leave every booting worker uncancelled by the next plan. */
function hasRoomToBoot(workers: readonly Worker[], need: Need): (rate: number) => boolean {
  const total = totalRate(workers);
  const smallest = Math.min(...workers.filter(isBooting).map(({ rate }) => rate ?? 0));
  return (rate) => total + Math.max(0, rate - smallest) < need.rate * BOOTING_SLACK;
}

/** The offer furthest under its worth, which is the most that it may cost an hour, all in. */
function bestBargain(basket: Basket, { need }: PlanInput, worthOf: (choice: Choice) => number): Choice | undefined {
  const hindranceOf = hindrance(basket.workers, { targetRate: need.rate });
  function breakEven(choice: Choice): number {
    const { dphTotal, estimate } = choice.candidate;
    return (worthOf(choice) * dphTotal) / estimate.dphAllIn / riskOf(choice);
  }
  return basket.choose((choice) => {
    const [most, factor] = [breakEven(choice), hindranceOf(choice)];
    return most > 0 && factor !== null ? (factor * choice.candidate.dphTotal) / most : null;
  }, breakEven);
}

/** Only rents. The dear workers go in a later plan, as surplus, once the new one is running. */
export function swapOne(basket: Basket, input: PlanInput): boolean {
  const { need, spareRate } = input;
  if (basket.workers.filter(isBooting).length >= MAX_BOOTING_FOR_SWAPS) return false;
  const kept = { ...need, rate: rateToKeep(basket.workers, need, spareRate) };
  // Only those count that a drain counts on, or the new worker would be the one to go.
  const fleet = settled(
    basket.dependable.filter((worker) => !isOutgoing(worker) && !worker.doubted),
    kept,
  );
  const beyondHeadCount = Math.max(0, fleet.length + 1 - need.instances);
  const dearest = dearestFirst(fleet.filter(isMovable)).slice(0, Math.min(MOST_WEIGHED, beyondHeadCount));
  if (dearest.length === 0) return false;
  const surplus = totalRate(fleet) - kept.rate;
  const surplusWorth = SURPLUS.worth * usualCost(fleet);
  const mayBoot = hasRoomToBoot(basket.workers, need);
  const onTrial = basket.workers.some(({ rateSource }) => rateSource === "guess");

  /** The workers that later plans would drain, dearest first, and what the offer is worth for that. */
  function outcomeOf({ candidate: { estimate, dphTotal }, guesses, trial }: Choice) {
    const rate = estimate.rate ?? guesses.byCount;
    const released: Worker[] = [];
    if (!rate || (trial && onTrial) || !mayBoot(rate)) return { released, worth: 0 };
    let left = surplus + rate;
    for (const dear of dearest) {
      if (costPerUnit(dear) <= dphTotal / rate || (dear.rate ?? 0) > left + 1e-9) continue;
      released.push(dear);
      left -= dear.rate ?? 0;
    }
    if (released.length === 0) return { released, worth: 0 };
    const gained = Math.min(left - surplus, SURPLUS.most * need.rate);
    const share = estimate.basis === "machine" ? 1 : SHARE_OF_MEDIAN;
    return { released, worth: share * (sum(released, ({ dph }) => dph) + surplusWorth * gained) * (1 - SWAP_SAVING) };
  }

  const choice = bestBargain(basket, input, (each) => outcomeOf(each).worth);
  const [dear, ...others] = choice ? outcomeOf(choice).released : [];
  if (!choice || !dear) return false;
  const rest = others.length > 0 ? ` and ${instancesInWords(others)},` : "";
  const why = `It replaces ${dear.name}, which costs ${unitCost(costPerUnit(dear))},${rest} once it is running.`;
  basket.rent(choice, why, dear.id);
  return true;
}
