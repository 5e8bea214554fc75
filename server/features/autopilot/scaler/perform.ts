import { ban } from "../../../core/fleet/ban";
import { type Deploying, deploy } from "../../../core/fleet/deploy";
import { drain } from "../../../core/fleet/drain";
import { orderKill } from "../../../core/fleet/kill";
import { wrongState } from "../../../core/fleet/orders";
import { start } from "../../../core/fleet/start";
import { stop } from "../../../core/fleet/stop";
import { priceOf } from "../../../core/market/bids";
import { Refusal } from "../../../lib/errors";
import { type Actor, exclusively, readPolicy, type Store } from "../../../store";
import { getInstance } from "../../../store/instances";
import type { Workload } from "../../../store/schema";
import type { Action } from "../../../store/shapes/plans";
import { BOOTING_STATES } from "../../../store/shapes/states";
import { guardAddition } from "./guard";
import { keyOf, rejectedActions } from "./rejections";

/** A quote may be this much above the price that the decision was made on. */
export const PRICE_RISE_ALLOWED = 1.02;

/** Runs in the action's own transaction, and throws if the action lacks the operator's consent. */
export type Consent = (locked: Store) => Promise<void>;

export function autoMode(workload: Workload, action: Action): Consent {
  return async (locked) => {
    if ((await rejectedActions(locked, workload.name)).map(keyOf).includes(keyOf(action))) {
      throw new Refusal("CONFLICT", "The operator rejected that within the last hour.");
    }
    const { mode } = await readPolicy(locked.db, workload.name);
    if (mode !== "auto")
      throw new Refusal("PRECONDITION_FAILED", `The autopilot's mode for ${workload.name} is ${mode}.`);
  };
}

/** The one way in which the scaler, the agent and an approved suggestion change the fleet. */
export async function perform(
  services: Deploying,
  actor: Actor,
  workload: Workload,
  action: Action,
  consent: Consent,
): Promise<void> {
  const { reason } = action;
  if (action.kind === "rent") {
    await deploy(services, actor, {
      offerId: action.offerId,
      workload: workload.name,
      maxPrice: action.dph * PRICE_RISE_ALLOWED,
      reason,
      async check(locked, offer) {
        await consent(locked);
        const dph = priceOf(offer, workload.bid);
        await guardAddition(locked, workload, { dph, replaces: action.replaces, hardware: offer });
      },
    });
  } else if (action.kind === "start") {
    await start(services, actor, action.instanceId, {
      reason,
      async check(locked, instance) {
        await consent(locked);
        await guardAddition(locked, workload, { dph: instance.dphTotal, starts: instance, hardware: null });
      },
    });
  } else {
    await exclusively(services, async (locked) => {
      await consent(locked);
      if (action.kind === "ban") return void (await ban(locked, actor, [action]));
      if (action.kind !== "cancel") return { drain, stop }[action.kind](locked, actor, action.instanceId, reason);
      // It may have begun to work since the plan was made; then it has to be drained instead.
      const instance = await getInstance(locked.db, action.instanceId);
      if (!BOOTING_STATES.includes(instance.state)) throw wrongState(instance, "cancelled");
      await orderKill(locked, actor, instance.id, reason);
    });
  }
}
