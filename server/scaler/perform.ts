import type { Workload } from "../db/schema";
import { Refusal } from "../errors";
import { exclusively, type Store } from "../events/append";
import type { Actor } from "../events/types";
import { ban } from "../fleet/ban";
import { deploy, priceOf } from "../fleet/deploy";
import { drain } from "../fleet/drain";
import { getInstance } from "../fleet/instances";
import { orderKill } from "../fleet/kill";
import { wrongState } from "../fleet/orders";
import { start } from "../fleet/start";
import { BOOTING_STATES } from "../fleet/states";
import { stop } from "../fleet/stop";
import type { Services } from "../services";
import { guardAddition } from "./guard";
import type { Action } from "./plan-types";
import { readPolicy } from "./policy";

/** A quote may be this much above the price that the decision was made on. */
const PRICE_RISE_ALLOWED = 1.02;

/** Runs in the action's own transaction, and throws if the action lacks the operator's consent. */
export type Consent = (locked: Store) => Promise<void>;

export function autoMode(workload: Workload): Consent {
  return async ({ db }) => {
    const { mode } = await readPolicy(db, workload.name);
    if (mode !== "auto")
      throw new Refusal("PRECONDITION_FAILED", `The autopilot's mode for ${workload.name} is ${mode}.`);
  };
}

/** The one way in which the scaler, the agent and an approved suggestion change the fleet. */
export async function perform(
  services: Services,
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
        await guardAddition(locked, workload, { dph: instance.dphTotal, restarts: instance, hardware: null });
      },
    });
  } else {
    await exclusively(services, async (locked) => {
      await consent(locked);
      if (action.kind === "ban") return void (await ban(locked, actor, { machineId: action.machineId, reason }));
      if (action.kind !== "cancel") return { drain, stop }[action.kind](locked, actor, action.instanceId, reason);
      // It may have begun to work since the plan was made; then it has to be drained instead.
      const instance = await getInstance(locked.db, action.instanceId);
      if (!BOOTING_STATES.includes(instance.state)) throw wrongState(instance, "cancelled");
      await orderKill(locked, actor, instance.id, reason);
    });
  }
}
