import { plural } from "../../../lib/text";
import type { Plan } from "../../../store/shapes/plans";
import { Basket, type Opening } from "./basket";
import { isActive, isBooting, isRunning, meets, type Need, totalRate, type Worker } from "./capacity";
import { planRemovals } from "./plan-removals";
import { swapOne } from "./plan-swaps";
import type { PlanInput } from "./plan-types";
import { type Choice, MAX_TRIALS, ranking } from "./shortlist";
import { dollarsPerHour, ratePerHour } from "./words";

const MAX_RENTALS_PER_PLAN = 20;
/** Output past the gap still counts as wanted up to this share of the target. */
const WELCOME_OVERSHOOT = 0.1;
/** A queue of tasks wants all that a worker makes, so the lowest cost per task wins. */
const ANY_RATE = 1e15;

function whyRent(workers: readonly Worker[], need: Need, replacing: boolean, { backlog }: PlanInput): string {
  if (backlog) return `${backlog.why} The fleet is to have ${plural(need.instances, "worker")}.`;
  const have = `With workers on their way, the fleet makes ${ratePerHour(totalRate(workers))}`;
  if (totalRate(workers) < need.rate) {
    return `${have} of the ${ratePerHour(need.rate)} target${replacing ? ", leaving out those that are idle, degraded or near their contract's end" : ""}.`;
  }
  return workers.length < need.instances
    ? `The fleet is below its minimum of ${plural(need.instances, "worker")}.`
    : `${have}, but some is kept spare, since workers get lost and rates wobble.`;
}

/** Whether a task will still be queued once this offer's worker is up. */
function bootsInTime({ candidate }: Choice, { backlog }: PlanInput): boolean {
  if (!backlog?.lastStartSeconds) return true;
  return (backlog.bootSeconds * candidate.estimate.bootHours) / backlog.typicalBootHours < backlog.lastStartSeconds;
}

function whyShort(basket: Basket, input: PlanInput): string {
  if (basket.room.instances < 1) return input.bounds?.instances ?? "The limit on instances is reached.";
  if (basket.sound.length === 0 && input.whyNoOffers) return input.whyNoOffers;
  if (input.candidates.length === 0) return "No offer matches the workload's filter.";
  if (basket.sound.length === 0) return "No remaining offer is likely to pass its benchmark and deadlines.";
  if (basket.affordable.length === 0) {
    return `${input.bounds?.dph ?? "The spending limit"} leaves ${dollarsPerHour(Math.max(0, basket.room.dph))}, less than any suitable offer.`;
  }
  const [short, ...others] = basket.affordable.map((choice) => basket.budgetShortOf(choice));
  if (short && others.every(Boolean))
    return `${short.name} leaves too little to start another rental and fetch its data.`;
  if (!basket.affordable.some((choice) => bootsInTime(choice, input)))
    return "The remaining offers would boot only after the last task has begun.";
  const trials = basket.workers.filter((worker) => worker.rateSource === "guess");
  if (input.backlog || trials.length < MAX_TRIALS)
    return "The remaining offers are on machines where a worker is still booting.";
  if (basket.actions.length > 0)
    return `Rates are unknown, so ${MAX_TRIALS} trials come first. More follow once they report.`;
  return trials.some(isBooting)
    ? "Waiting for the trial rentals to report a rate before renting more."
    : "The running workers report no rate, so the target cannot be measured. Give the workload a benchmark or a counter of finished units, or set the fewest instances.";
}

/** Rents until running and booting workers cover the goal. Returns what kept it from covering the need. */
function fillGap(basket: Basket, input: PlanInput, need: Need, goal: Need): string | null {
  const urgent = !meets(basket.workers.filter(isRunning), need);
  while (!meets(basket.dependable, goal) && basket.actions.length < MAX_RENTALS_PER_PLAN) {
    const gap = goal.rate - totalRate(basket.dependable);
    // When only the head count is short, any output is surplus, and the lowest price wins.
    const forRate = gap > 0 ? gap + WELCOME_OVERSHOOT * need.rate : 0;
    const wantedRate = input.backlog ? ANY_RATE : forRate;
    const forHeadCount = basket.dependable.length < goal.instances;
    const rank = ranking(basket.workers, { targetRate: need.rate, wantedRate, urgent, forHeadCount });
    const choice = basket.choose((each) => (bootsInTime(each, input) ? rank(each) : null));
    if (!choice) return meets(basket.dependable, need) ? null : whyShort(basket, input);
    basket.rent(choice, whyRent(basket.dependable, need, basket.dependable.length < basket.workers.length, input));
  }
  return null;
}

/** What rentals must cover, and that plus the spare. */
export function rentingGoal(input: Pick<PlanInput, "need" | "grow" | "spareRate">): { need: Need; goal: Need } {
  const need = input.grow ? input.need : { ...input.need, rate: 0 };
  return { need, goal: { ...need, rate: need.rate > 0 ? need.rate + input.spareRate : 0 } };
}

/** Decides what to rent and what to let go. The same input always gives the same plan. */
export function plan(input: PlanInput): Plan {
  const { actions, obstacle } = deliberate(input);
  return { actions, obstacle };
}

/** The plan, and what it would have liked better. */
export function deliberate(input: PlanInput): Plan & { openings: Opening[] } {
  const { rentalsBlocked, removalsBlocked, spareRate } = input;
  const removals = removalsBlocked
    ? { actions: [], kept: input.workers.filter(isActive) }
    : planRemovals(input.workers, input.need, input.need.rate > 0 ? spareRate : 0);

  const { need, goal } = rentingGoal(input);
  const basket = new Basket(removals.kept, input);
  const standsStill = rentalsBlocked !== null || need.rate === 0;
  const noRemovals = removalsBlocked && `${removalsBlocked}, so nothing is ${standsStill ? "rented or " : ""}removed.`;
  if (rentalsBlocked) {
    const obstacle = meets(basket.dependable, need) ? noRemovals : rentalsBlocked;
    return { actions: removals.actions, obstacle, openings: [] };
  }
  const obstacle = fillGap(basket, input, need, goal);
  // A rollout is choosing new machines already.
  const maySwap = !removalsBlocked && !input.rollingOut;
  if (maySwap && need.rate > 0 && meets(basket.dependable, goal)) {
    while (swapOne(basket, input));
  }
  const actions = [...removals.actions, ...basket.actions];
  return {
    actions,
    obstacle: obstacle ?? (basket.actions.length > 0 && standsStill ? null : noRemovals),
    openings: basket.openings,
  };
}
