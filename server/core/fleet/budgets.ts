import { and, eq, inArray } from "drizzle-orm";
import { dollars } from "../../lib/text";
import { readSettings } from "../../store";
import { isLive } from "../../store/instances";
import { instances, type Workload } from "../../store/schema";
import { BOOTING_STATES } from "../../store/shapes/states";
import { commitments } from "./commitments";
import type { Uses } from "./services";

/** Nothing ends a rental that the day's budget cannot pay for, so the autopilot leaves each one time to boot. */
const BOOT_HOURS = 0.25;
/** A workload's budget ends all its rentals, so a download that left less than this would be for nothing. */
const HOURS_AFTER_DOWNLOAD = 0.5;

/** What new rentals are about to cost. */
export interface Outlay {
  download: number;
  dph: number;
  automatic: boolean;
}
const NO_OUTLAY: Outlay = { download: 0, dph: 0, automatic: false };

export interface Budget {
  name: string;
  daily: boolean;
  /** After what is spent, and the downloads that Vast has yet to charge for. */
  left: number;
  /** Of the rentals for which time must be left too: the booting ones, or all of the workload's. */
  dph: number;
}

export async function dailyBudget(store: Uses<"hooks">): Promise<Budget[]> {
  const { dailyBudget: allowed } = await readSettings(store.db);
  if (allowed === null) return [];
  const left = allowed - (await store.hooks.boundToday(store));
  const { dph } = await commitments(store, {}, inArray(instances.state, [...BOOTING_STATES]));
  return [{ name: `The daily budget of ${dollars(allowed)}`, daily: true, left, dph }];
}

export async function workloadBudget(store: Uses<"hooks">, workload: Workload | undefined): Promise<Budget[]> {
  if (!workload || workload.budget === null) return [];
  const { name, budget, budgetEndsAt } = workload;
  const left = budgetEndsAt ? 0 : budget - (await store.hooks.boundByWorkload(store, name));
  const { dph } = await commitments(store, {}, and(isLive, eq(instances.workload, name)));
  return [{ name: `The budget of ${name}, ${dollars(budget)},`, daily: false, left, dph }];
}

export async function budgetsOf(store: Uses<"hooks">, workload: Workload | undefined): Promise<Budget[]> {
  return [...(await dailyBudget(store)), ...(await workloadBudget(store, workload))];
}

function neededOf(budget: Budget, { download, dph, automatic }: Outlay): number {
  const hours = budget.daily ? Number(automatic) * BOOT_HOURS : Number(download > 0) * HOURS_AFTER_DOWNLOAD;
  return download + hours * (budget.dph + dph);
}

export const shortOf = (budgets: readonly Budget[], outlay = NO_OUTLAY) =>
  budgets.find((budget) => budget.left <= 0 || budget.left < neededOf(budget, outlay));

/** Why these budgets do not allow the outlay, or null if they do. */
export function budgetBlock(budgets: readonly Budget[], outlay = NO_OUTLAY): string | null {
  const short = shortOf(budgets, outlay);
  if (!short) return null;
  const { name, left, daily } = short;
  if (left <= 0)
    return `${name} is spent${daily ? ", so nothing is rented or started until midnight UTC" : ". Raise it to rent again"}`;
  const time = neededOf(short, outlay) - outlay.download;
  const needs = `${dollars(outlay.download)} for its download${time > 0 ? ` and ${dollars(time)} for time to run` : ""}`;
  return `${name} has ${dollars(left)} left, and this rental needs ${needs}`;
}
