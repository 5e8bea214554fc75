import { inArray } from "drizzle-orm";
import { sum } from "../../lib/sum";
import { dollars } from "../../lib/text";
import { readSettings, type Store } from "../../store";
import { scanInstances } from "../../store/instances";
import { instances, type Workload } from "../../store/schema";
import { BOOTING_STATES } from "../../store/shapes/states";
import type { Uses } from "./services";

/** Dollars that a purchase is about to cost, whatever happens to it next. */
export interface Outlay {
  download: number;
  /** Only the daily budget counts it, since a workload's ends its rentals in time. */
  boot: number;
}

export interface Budget {
  name: string;
  /** After what is spent, and the downloads that Vast has yet to charge for. */
  left: number;
  daily: boolean;
}

export async function dailyBudget(store: Uses<"hooks">): Promise<Budget[]> {
  const { dailyBudget: allowed } = await readSettings(store.db);
  if (allowed === null) return [];
  return [
    {
      name: `The daily budget of ${dollars(allowed)}`,
      left: allowed - (await store.hooks.boundToday(store)),
      daily: true,
    },
  ];
}

async function workloadBudget(store: Uses<"hooks">, workload: Workload | undefined): Promise<Budget[]> {
  if (!workload || workload.budget === null) return [];
  const { name, budget, budgetEndsAt } = workload;
  const left = budgetEndsAt ? 0 : budget - (await store.hooks.boundByWorkload(store, name));
  return [{ name: `The budget of ${name}, ${dollars(budget)},`, left, daily: false }];
}

export async function budgetsOf(store: Uses<"hooks">, workload: Workload | undefined): Promise<Budget[]> {
  return [...(await dailyBudget(store)), ...(await workloadBudget(store, workload))];
}

/** The autopilot leaves each rental this much time, since nothing ends one that the day's budget cannot pay for. */
const BOOT_HOURS = 0.25;

export const bootCost = (dph: number) => dph * BOOT_HOURS;

export async function bootsUnderWay({ db }: Store): Promise<number> {
  const booting = await scanInstances(db, ["dphTotal"], inArray(instances.state, [...BOOTING_STATES]));
  return bootCost(sum(booting, ({ dphTotal }) => dphTotal));
}

const chargeTo = ({ daily }: Budget, { download, boot }: Outlay) => download + (daily ? boot : 0);

export const shortOf = (budgets: readonly Budget[], outlay: Outlay) =>
  budgets.find((budget) => budget.left <= 0 || budget.left < chargeTo(budget, outlay));

/** Why these budgets do not allow the outlay, or null if they do. */
export function budgetBlock(budgets: Budget[], outlay: Outlay = { download: 0, boot: 0 }): string | null {
  const short = shortOf(budgets, outlay);
  if (!short) return null;
  const { name, left, daily } = short;
  if (left > 0) return `${name} has ${dollars(left)} left, and starting this costs ${dollars(chargeTo(short, outlay))}`;
  return `${name} is spent${daily ? ", so nothing is rented or started until midnight UTC" : ". Raise it to rent again"}`;
}

export async function workloadBudgetBlock(store: Uses<"hooks">, workload: Workload | undefined) {
  return budgetBlock(await workloadBudget(store, workload));
}
