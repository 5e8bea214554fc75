import { type Budget, type Outlay, shortOf } from "../../../core/fleet/budgets";
import { hardwareName } from "../../../core/market/estimate";
import { plural } from "../../../lib/text";
import type { Plan, RentAction } from "../../../store/shapes/plans";
import type { Need, Worker } from "./capacity";
import {
  BENCHMARK_ERROR,
  costPerUnit,
  isActive,
  isBooting,
  isDependable,
  isRunning,
  meets,
  totalRate,
} from "./capacity";
import { dearestFirst, planRemovals } from "./plan-removals";
import type { PlanInput } from "./plan-types";
import { asWorker, type Choice, inOrder, MAX_TRIALS, type Rank, ranking, shortlister } from "./shortlist";
import { dollarsPerHour, ratePerHour, unitCost } from "./words";

const MAX_RENTALS_PER_PLAN = 20;
/** Output past the gap still counts as wanted up to this share of the target. */
const WELCOME_OVERSHOOT = 0.1;
/** A swap must save this share of the dear worker's cost per unit, after paying for the new one's boot. */
const SWAP_SAVING = 0.1;
/** A queue of tasks wants all that a worker makes, so the lowest cost per task wins. */
const ANY_RATE = 1e15;
export const MAX_BOOTING_FOR_SWAPS = 2;

function rentalOf({ candidate, rate, costPerUnit, trial }: Choice, why: string): RentAction {
  const { offerId, machineId, dphTotal: dph, estimate } = candidate;
  const hardware = hardwareName(candidate);
  const basis = estimate.basis === "machine" ? "this machine's history" : `the median for ${hardware}`;
  const merit =
    trial || !rate || !costPerUnit
      ? `${hardware} is unmeasured, so this is a trial.`
      : `Expect ${ratePerHour(rate)} from ${basis}, at ${unitCost(costPerUnit)} all in.`;
  return { kind: "rent", offerId, machineId, hardware, dph, rate: estimate.rate, reason: `${why} ${merit}` };
}

/** A place in the fleet that the plan looked to fill. */
export interface Opening {
  /** The offers that could fill it, best first. The plan took the first. */
  takers: Choice[];
  /** The highest price at which this offer would have been taken instead. */
  ceiling(choice: Choice): number;
  fillsGap: boolean;
}

/** The fleet as it will be once this plan's rentals are made, and the money left for more. */
class Basket {
  readonly actions: RentAction[] = [];
  readonly workers: Worker[];
  readonly room: PlanInput["room"];
  readonly openings: Opening[] = [];
  private unused: Choice[];
  private readonly budgets: readonly Budget[];
  private outlay: Outlay = { download: 0, dph: 0, automatic: true };

  constructor(workers: readonly Worker[], input: PlanInput) {
    this.workers = [...workers];
    this.room = { ...input.room };
    this.budgets = input.budgets ?? [];
    this.unused = input.candidates.flatMap(shortlister(input.candidates));
  }

  get dependable(): Worker[] {
    return this.workers.filter(isDependable);
  }

  get sound(): Choice[] {
    return this.unused;
  }

  get affordable(): Choice[] {
    return this.unused.filter(({ candidate }) => candidate.dphTotal <= this.room.dph + 1e-9);
  }

  private outlayWith({ candidate }: Choice): Outlay {
    const { download, dph } = this.outlay;
    return { ...this.outlay, download: download + candidate.estimate.downloadCost, dph: dph + candidate.dphTotal };
  }

  /** The budget that could not pay for this offer's start as well, if any. */
  budgetShortOf(choice: Choice) {
    return shortOf(this.budgets, this.outlayWith(choice));
  }

  /** The best offer within the room left, and within `worth`, which gives the most that an offer may cost. */
  choose(rank: Rank, worth?: (choice: Choice) => number): Choice | undefined {
    if (this.room.instances < 1) return undefined;
    const { dph } = this.room;
    const most = (choice: Choice) => Math.min(dph, worth ? worth(choice) : dph);
    const fitting = this.unused.filter(
      (choice) => choice.candidate.dphTotal <= most(choice) + 1e-9 && !this.budgetShortOf(choice),
    );
    const ranked = inOrder(fitting, rank);
    const bar = ranked[0]?.cost ?? Number.POSITIVE_INFINITY;
    this.openings.push({
      takers: ranked.map(({ choice }) => choice),
      ceiling(choice) {
        const cost = rank(choice);
        return cost === null ? 0 : Math.min(most(choice), (choice.candidate.dphTotal * bar) / cost);
      },
      fillsGap: !worth,
    });
    return ranked[0]?.choice;
  }

  rent(choice: Choice, why: string, replaces?: number): void {
    this.actions.push({ ...rentalOf(choice, why), replaces });
    this.workers.push(asWorker(choice));
    this.unused = this.unused.filter((other) => other !== choice);
    this.room.dph -= choice.candidate.dphTotal;
    this.room.instances -= 1;
    this.outlay = this.outlayWith(choice);
  }
}

function whyRent(workers: readonly Worker[], need: Need, replacing: boolean, { backlog }: PlanInput): string {
  if (backlog) return `${backlog.why} The fleet is to have ${plural(need.instances, "worker")}.`;
  const have = `With workers on their way, the fleet makes ${ratePerHour(totalRate(workers))}`;
  if (totalRate(workers) < need.rate) {
    return `${have} of the ${ratePerHour(need.rate)} target${replacing ? ", leaving out those that are idle, degraded or near their contract's end" : ""}.`;
  }
  return workers.length < need.instances
    ? `The fleet is below its minimum of ${plural(need.instances, "worker")}.`
    : `${have}, but workers keep getting lost, so one is kept spare.`;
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

/** The fleet once every booting worker runs and the surplus has been drained. */
function settled(workers: readonly Worker[], goal: Need): Worker[] {
  let kept = [...workers];
  for (const worker of dearestFirst(workers)) {
    const rest = kept.filter((other) => other !== worker);
    if (!worker.pinned && meets(rest, goal)) kept = rest;
  }
  return kept;
}

/** Only rents. The dear worker goes in a later plan, as surplus, once the new one is running. */
function swapOne(basket: Basket, goal: Need): boolean {
  if (basket.workers.filter(isBooting).length >= MAX_BOOTING_FOR_SWAPS) return false;
  const fleet = settled(basket.dependable, goal);
  const surplus = Math.max(0, totalRate(fleet) - goal.rate * (1 + BENCHMARK_ERROR));
  for (const dear of dearestFirst(fleet.filter(isRunning))) {
    if (dear.pinned || !dear.rate || dear.rateSource === "guess") continue;
    const limit = costPerUnit(dear) * (1 - SWAP_SAVING);
    const toCover = dear.rate - surplus;
    const wantedRate = dear.rate + WELCOME_OVERSHOOT * goal.rate;
    const rank = ranking(basket.workers, { targetRate: goal.rate, wantedRate, urgent: false });
    const choice = basket.choose(rank, ({ candidate, rate, costPerUnit: cost }) => {
      if (cost === null || rate === null || rate < toCover) return 0;
      const saving = (candidate.dphTotal * limit) / cost;
      // One that makes more than is wanted must also cost less an hour.
      return rate <= wantedRate ? saving : Math.min(saving, dear.dph - 1e-6);
    });
    if (!choice) continue;
    basket.rent(
      choice,
      `It replaces ${dear.name}, which costs ${unitCost(costPerUnit(dear))}, once it is running.`,
      dear.id,
    );
    return true;
  }
  return false;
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
    while (swapOne(basket, goal));
  }
  const actions = [...removals.actions, ...basket.actions];
  return {
    actions,
    obstacle: obstacle ?? (basket.actions.length > 0 && standsStill ? null : noRemovals),
    openings: basket.openings,
  };
}
