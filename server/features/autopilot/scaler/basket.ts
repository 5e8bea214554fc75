import { type Budget, type Outlay, shortOf } from "../../../core/fleet/budgets";
import { hardwareName } from "../../../core/market/estimate";
import type { RentAction } from "../../../store/shapes/plans";
import { isDependable, type Worker } from "./capacity";
import type { PlanInput } from "./plan-types";
import { asWorker, type Choice, inOrder, type Rank, shortlister } from "./shortlist";
import { ratePerHour, unitCost } from "./words";

function meritOf({ candidate, rate, costPerUnit, trial, guesses }: Choice): string {
  const hardware = hardwareName(candidate);
  const unmeasured = `${hardware} is unmeasured, so this is a trial.`;
  if (!rate || !costPerUnit) return unmeasured;
  const cost = `at ${unitCost(costPerUnit)} all in`;
  if (trial) {
    const source = guesses.byCount ? "The same GPU in other numbers suggests" : "Its dlperf suggests";
    return `${unmeasured} ${source} ${ratePerHour(rate)}, ${cost}.`;
  }
  const basis = candidate.estimate.basis === "machine" ? "this machine's history" : `the median for ${hardware}`;
  return `Expect ${ratePerHour(rate)} from ${basis}, ${cost}.`;
}

function rentalOf(choice: Choice, why: string): RentAction {
  const { candidate, trial } = choice;
  const { offerId, machineId, dphTotal: dph, estimate } = candidate;
  const what = { offerId, machineId, hardware: hardwareName(candidate), dph, rate: estimate.rate };
  return { kind: "rent", ...what, ...(trial && { trial }), reason: `${why} ${meritOf(choice)}` };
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
export class Basket {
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
    this.unused = input.candidates.flatMap(shortlister(input));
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
    return this.budgets.length > 0 ? shortOf(this.budgets, this.outlayWith(choice)) : undefined;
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
