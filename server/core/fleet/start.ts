import { msBetween } from "../../lib/clock";
import { type Actor, clearCondition, isAutopilot, MONITOR, raiseCondition, type Store } from "../../store";
import { freshOrder, getInstance, transition } from "../../store/instances";
import type { Instance } from "../../store/schema";
import { isDown } from "../../vast/types";
import { findWorkload } from "../workloads/workloads";
import { requireAutopilotMay } from "./autopilot-gate";
import { requireFreshCredit } from "./may-spend";
import { passMoneyGate, purchasing } from "./money-gate";
import { who, wrongState } from "./orders";
import type { Uses } from "./services";
import { STOP_SETTLES_MS, stopSentAt } from "./stop";

export interface StartOptions {
  reason?: string;
  /** A further check, made in the transaction that saves the start. It throws a Refusal. */
  check?(locked: Uses<"config">, instance: Instance): Promise<void>;
}

/** A stop runs its course first. A start that overtook it would be undone by it, or leave the old container up. */
function orderToStart(instance: Instance, now: Date): Instance["pendingOrder"] {
  if (instance.pendingOrder === "stop") return "restart";
  const sentAt = stopSentAt(instance);
  // The stored status may be older than a recent stop.
  const mayBeStopping = sentAt && (msBetween(sentAt, now) < STOP_SETTLES_MS || !isDown(instance.vastStatus));
  return mayBeStopping ? "start_once_stopped" : "start";
}

/** Starting an instance that is up, or on its way, does nothing. */
export async function start(
  services: Uses<"config" | "hooks" | "vast">,
  actor: Actor,
  id: number,
  options: StartOptions = {},
): Promise<void> {
  await requireFreshCredit(services);
  await purchasing(services, async (locked) => {
    const instance = await getInstance(locked.db, id);
    if (instance.state === "killed" || instance.state === "draining") throw wrongState(instance, "started");
    if (instance.state !== "stopped") return;
    if (isAutopilot(actor)) {
      await requireAutopilotMay(locked, "add", await findWorkload(locked.db, instance.workload ?? ""));
    }
    const { workload, machineId, dphTotal } = instance;
    await passMoneyGate(locked, { workload, machineId, dphTotal, instanceId: id, step: "start" });
    await options.check?.(locked, instance);
    const order = orderToStart(instance, locked.clock.now());
    await transition(locked, instance, {
      to: "loading",
      actor,
      reason: options.reason ?? `Started by ${who(actor)}`,
      intended: { ...freshOrder(order), starting: "ordered" },
    });
    await clearCondition(locked, { kind: "start_failed", instanceId: id }, actor);
  });
}

/** Back to `stopped`, with its disk intact. The stop also cancels a start that Vast has queued. */
export async function abandonStart(locked: Store, instance: Instance, reason: string): Promise<void> {
  await transition(locked, instance, { to: "stopped", actor: MONITOR, reason, intended: freshOrder("stop") });
  await raiseCondition(locked, {
    kind: "start_failed",
    instanceId: instance.id,
    message: `Instance ${instance.id}: ${reason}`,
  });
}
