import { SECOND } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import type { Actor } from "../../store";
import { freshOrder, transition } from "../../store/instances";
import type { Instance } from "../../store/schema";
import { canMove } from "../../store/shapes/states";
import { requireMayRemove } from "./autopilot-gate";
import { who, withInstance, wrongState } from "./orders";
import type { Uses } from "./services";

/** A stop can take about a minute to show at Vast. After this long it counts as lost. */
export const STOP_SETTLES_MS = 90 * SECOND;

/** For a stopped instance: when Vast last accepted our stop. Null if it was Vast that stopped it. */
export function stopSentAt({ orderSentAt, stateSince }: Pick<Instance, "orderSentAt" | "stateSince">): Date | null {
  return orderSentAt && orderSentAt >= stateSince ? orderSentAt : null;
}

/** It has been started again, but its container has yet to go down. */
export const awaitsStop = ({ pendingOrder }: Instance) =>
  pendingOrder === "restart" || pendingOrder === "start_once_stopped";

export function stop(store: Uses<"hooks">, actor: Actor, id: number, reason?: string): Promise<void> {
  return withInstance(store, id, async (locked, instance) => {
    if (instance.state === "stopped") return;
    if (!canMove(instance.state, "stopped")) throw wrongState(instance, "stopped");
    if (instance.vastId === null) throw new Refusal("CONFLICT", `Vast has not confirmed instance ${id} yet`);
    await requireMayRemove(locked, actor, instance);
    await transition(locked, instance, {
      to: "stopped",
      actor,
      reason: reason ?? `Stopped by ${who(actor)}`,
      intended: freshOrder("stop"),
    });
  });
}
