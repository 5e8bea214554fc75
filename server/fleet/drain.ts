import type { Store } from "../events/append";
import type { Actor } from "../events/types";
import { requireMayRemove, who, withInstance, wrongState } from "./orders";
import { transition } from "./transition";

/** Asks a running worker to finish its current work. It is killed when it says so, or at the deadline. */
export function drain(store: Store, actor: Actor, id: number, reason?: string): Promise<void> {
  return withInstance(store, id, async (locked, instance) => {
    if (instance.state === "draining") return;
    if (instance.state !== "running") throw wrongState(instance, "drained");
    await requireMayRemove(locked, actor, [instance]);
    await transition(locked, instance, { to: "draining", actor, reason: reason ?? `Drained by ${who(actor)}` });
  });
}
