import type { Actor, Store } from "../../store";
import { type Change, freshOrder, transition } from "../../store/instances";
import type { Instance } from "../../store/schema";
import { KILL_KINDS, type KillCode } from "../../store/shapes/kill-codes";
import { requireMayRemove } from "./autopilot-gate";
import { settleFailure } from "./failures";
import { who, withInstance } from "./orders";
import type { Uses } from "./services";

export interface Kill {
  actor: Actor;
  code: KillCode;
  reason: string;
  /** For a failure: what tells it from others with the same code. */
  cause?: string;
  /** Vast has refused the create, or no listing shows it: there is nothing to destroy. */
  nothingRented?: boolean;
  reported?: Change["reported"];
}

/** Saves the kill and its pending teardown. Returns false if the instance has moved on since it was read. */
export function kill(store: Store, instance: Instance, { nothingRented, cause, ...change }: Kill): Promise<boolean> {
  return withInstance(store, instance.id, async (locked, { vastId, createSentAt }) => {
    // From the row as it is now, because a create may have left since `instance` was read.
    const nothingToDestroy = vastId === null && (createSentAt === null || nothingRented);
    const killed = await transition(locked, instance, {
      ...change,
      to: "killed",
      intended: {
        killCode: change.code,
        killReason: change.reason,
        failureCause: cause,
        killedAt: locked.clock.now(),
        teardown: nothingToDestroy ? "confirmed" : "pending",
        releasedAt: instance.releasedAt,
        ...freshOrder(null),
      },
    });
    if (killed && KILL_KINDS[change.code].failure) await settleFailure(locked, instance.id);
    return killed;
  });
}

/** A kill by an operator or the autopilot. Repeating it does nothing. */
export function orderKill(store: Uses<"hooks">, actor: Actor, id: number, reason?: string): Promise<void> {
  return withInstance(store, id, async (locked, instance) => {
    if (instance.state === "killed") return;
    await requireMayRemove(locked, actor, instance);
    await kill(locked, instance, { actor, code: "ordered", reason: reason ?? `Killed by ${who(actor)}` });
  });
}
