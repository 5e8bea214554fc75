import { publicUrlProblem } from "../../cli/wiring/config";
import type { Services } from "../../cli/wiring/services";
import { Refusal } from "../../lib/errors";
import { isRaised } from "../../store/conditions";
import type { Store } from "../../store/events/append";
import type { Workload } from "../../store/schema";
import { isSpent, lastKnownCredit, readInventory, refreshCredit } from "./account";
import { readAccountRefusal, retryAt } from "./account-refusal";

/** Returns the URL that workers will call. */
export function requireReachableManager({ config }: Services): string {
  const problem = publicUrlProblem(config);
  if (problem || !config.publicUrl) throw new Refusal("PRECONDITION_FAILED", `${problem}. Set it and restart.`);
  return config.publicUrl;
}

export const LOG_IN_FIRST = "Vast wants a two-factor login first. Give it on the Fleet page, or with vast.login.";

export async function requireLogin({ db }: Store): Promise<void> {
  if (await isRaised(db, { kind: "two_factor" })) throw new Refusal("PRECONDITION_FAILED", LOG_IN_FIRST);
}

async function wasCreditSpent({ db }: Store): Promise<boolean> {
  const known = await lastKnownCredit(db);
  return known !== null && isSpent(known);
}

/** Goes by the last read and never calls Vast, so it can run in a transaction. */
export async function requireCreditOnRecord(store: Store): Promise<void> {
  if (await wasCreditSpent(store)) {
    throw new Refusal("PRECONDITION_FAILED", "The Vast account has no credit left. Top it up first.");
  }
}

export async function requireCredit(services: Services): Promise<void> {
  if (!(await wasCreditSpent(services))) return;
  // Ask again, so that a top-up counts at once.
  await refreshCredit(services);
  await requireCreditOnRecord(services);
}

/** Why the scaler and the agent may not rent now, or null if they may. An operator still can. */
export async function automaticRentalBlock(store: Store, workload: Workload | undefined): Promise<string | null> {
  if (workload?.pausedAt) return `Automatic rentals of ${workload.name} are paused: ${workload.pauseReason}`;
  if (!(await readInventory(store)).known) return "Vast's list of instances is unknown";
  if (await isRaised(store.db, { kind: "hold" })) return "Kills are on hold, and the held workers may recover";
  if (await isRaised(store.db, { kind: "restored" })) return "A restore is being checked against Vast";
  if (await isRaised(store.db, { kind: "orphaned" })) return "Rentals of ours have no record, and may meet the need";
  const refusal = await readAccountRefusal(store);
  if (refusal && store.clock.now() < retryAt(refusal)) return "Vast refuses this account's rentals";
  return null;
}

export async function requireAutomaticRentals(store: Store, workload: Workload | undefined): Promise<void> {
  const block = await automaticRentalBlock(store, workload);
  if (block) throw new Refusal("PRECONDITION_FAILED", block);
}
