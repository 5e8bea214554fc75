import { Refusal } from "../../lib/errors";
import { perHour, plural } from "../../lib/text";
import { defineRecord, exclusively, readSettings, type Store } from "../../store";
import { badHostKill } from "../../store/shapes/kill-codes";
import { banApplies, banOf } from "../market/bans";
import { findWorkload } from "../workloads/workloads";
import { budgetBlock, budgetsOf, type Outlay, shortOf } from "./budgets";
import { commitments } from "./commitments";
import type { Uses } from "./services";

/** Prices are floats; a sum that lands on the cap must not count as over it. */
export const PRICE_TOLERANCE = 1e-9;

export class CapReached extends Refusal {
  constructor(message: string, discreetly?: string) {
    super("PRECONDITION_FAILED", message, discreetly);
  }
}

class BudgetSpent extends CapReached {}

export interface Purchase {
  workload: string | null;
  machineId: number | null;
  dphTotal: number;
  /** Left out for a row that exists, whose download the budgets count already. */
  outlay?: Outlay;
  /** The row that this purchase is for, if it has one already. */
  instanceId?: number;
  /** `create` leaves out deploys that wait behind it, since each will be checked in its turn. */
  step: "deploy" | "create" | "start";
}

/** Why the day's budget or the workload's allows no such purchase, or null if both do. */
export async function budgetRefusal(store: Uses<"hooks">, workload: string | null, outlay?: Outlay) {
  const budgets = await budgetsOf(store, await findWorkload(store.db, workload ?? ""));
  const why = budgetBlock(budgets, outlay);
  const isDaily = shortOf(budgets, outlay)?.daily;
  return why ? new BudgetSpent(why, isDaily ? "The fleet's daily budget leaves too little for this" : undefined) : null;
}

export const anyBudgetBlock = async (...asked: Parameters<typeof budgetRefusal>) =>
  (await budgetRefusal(...asked))?.message ?? null;

/** The one gate for money. Call it inside `exclusively`, in the transaction that saves the purchase. */
export async function passMoneyGate(locked: Uses<"hooks">, purchase: Purchase): Promise<void> {
  const ban = await banOf(locked, purchase.machineId);
  if (ban && banApplies(ban, purchase.step === "start" ? "start" : "rental")) {
    throw new Refusal("CONFLICT", badHostKill(ban.machineId, ban.reason).reason, `Machine ${ban.machineId} is banned`);
  }

  const { maxDph, maxInstances } = await readSettings(locked.db);
  const overBudget = await budgetRefusal(locked, purchase.workload, purchase.outlay);
  if (overBudget) throw overBudget;
  const { count, dph } = await commitments(locked, {
    instanceId: purchase.instanceId,
    unsent: purchase.step === "create",
  });
  if (purchase.step !== "start" && count >= maxInstances) {
    throw new CapReached(
      `The fleet has ${plural(count, "instance")}, and the instance cap is ${maxInstances}`,
      `The fleet's instance cap of ${maxInstances} is reached`,
    );
  }
  if (dph + purchase.dphTotal > maxDph + PRICE_TOLERANCE) {
    const left = perHour(Math.max(0, maxDph - dph));
    throw new CapReached(
      `This costs ${perHour(purchase.dphTotal)}, and the spend cap of ${perHour(maxDph)} leaves ${left}`,
      `This costs ${perHour(purchase.dphTotal)}, and the fleet's spend cap of ${perHour(maxDph)} leaves less`,
    );
  }
}

/** The last purchase that a cap refused, and the caps at the time. The monitor shows it as a condition. */
export const capRefusal = defineRecord<{ at: string; message: string; maxDph: number; maxInstances: number }>(
  "capRefusal",
);

/** A refusal rolls its transaction back, so this runs outside it. */
export async function noteIfCapReached({ db, clock }: Store, error: unknown): Promise<void> {
  // A spent budget shows for as long as it lasts, and no longer.
  if (!(error instanceof CapReached) || error instanceof BudgetSpent) return;
  const { maxDph, maxInstances } = await readSettings(db);
  await capRefusal.write(db, { at: clock.now().toISOString(), message: error.message, maxDph, maxInstances });
}

/** `exclusively`, for a transaction that passes the gate. */
export async function purchasing<S extends Store, Result>(
  store: S,
  work: (locked: S) => Promise<Result>,
): Promise<Result> {
  try {
    return await exclusively(store, work);
  } catch (error) {
    await noteIfCapReached(store, error);
    throw error;
  }
}
