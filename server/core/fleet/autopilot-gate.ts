import { Refusal } from "../../lib/errors";
import { type Actor, firstRaised, isAutopilot, type Store } from "../../store";
import type { Instance, Workload } from "../../store/schema";
import type { ConditionKind } from "../../store/shapes/condition-kinds";
import { readInventory } from "./account";
import { readAccountRefusal, retryAt } from "./account-refusal";
import { isKept } from "./kept";
import type { Uses } from "./services";

const RESTORED = { restored: "A restore is being checked against Vast" };
const STOPPING_BOTH = { hold: "Kills are on hold", ...RESTORED };
const STOPPED_BY: Record<Act, Partial<Record<ConditionKind, string>>> = {
  add: { ...STOPPING_BOTH, orphaned: "Rentals of ours have no record, and may meet the need" },
  remove: STOPPING_BOTH,
  replace: RESTORED,
};

/** `replace` is a rollout's rental. Neither a hold nor a pause stops it, since it may carry the cure. */
type Act = "add" | "remove" | "replace";

/** Why the scaler and the agent may not add or remove a worker now, or null if they may. An operator always may. */
export async function autopilotBlock(store: Store, act: Act, workload?: Workload): Promise<string | null> {
  if (act === "add" && workload?.pausedAt) {
    return `Automatic rentals of ${workload.name} are paused: ${workload.pauseReason}`;
  }
  if (!(await readInventory(store)).known) return "Vast's list of instances is unknown";
  const raised = await firstRaised(store.db, Object.keys(STOPPED_BY[act]) as ConditionKind[]);
  if (raised) return STOPPED_BY[act][raised] ?? null;
  const refusal = act !== "remove" && (await readAccountRefusal(store));
  return refusal && store.clock.now() < retryAt(refusal) ? "Vast refuses this account's rentals" : null;
}

export async function requireAutopilotMay(store: Store, act: Act, workload?: Workload): Promise<void> {
  const block = await autopilotBlock(store, act, workload);
  if (block) throw new Refusal("PRECONDITION_FAILED", block);
}

export function requireMayAdd(store: Store, actor: { kind: string }, workload: Workload): Promise<void> {
  return requireAutopilotMay(store, isAutopilot(actor) ? "add" : "replace", workload);
}

/** Every kill, drain and stop that is ordered passes here. */
export async function requireMayRemove(locked: Uses<"hooks">, actor: Actor, leaving: Instance): Promise<void> {
  if (!isAutopilot(actor)) return;
  if (leaving.pinned) throw new Refusal("PRECONDITION_FAILED", `Instance ${leaving.id} is pinned`);
  if (isKept(leaving))
    throw new Refusal(
      "PRECONDITION_FAILED",
      `Instance ${leaving.id} was adopted by hand, so only an operator removes it`,
    );
  await requireAutopilotMay(locked, "remove");
  await locked.hooks.guardRemoval(locked, leaving);
}
