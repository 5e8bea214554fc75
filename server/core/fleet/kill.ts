import { inSentences } from "../../lib/text";
import type { Actor, Store } from "../../store";
import { type Change, freshOrder, transition } from "../../store/instances";
import type { Instance } from "../../store/schema";
import { isFailure, KILL_KINDS, type KillCode } from "../../store/shapes/kill-codes";
import { requireMayRemove } from "./autopilot-gate";
import { settleFailure } from "./failures";
import { symptomsOf } from "./faults";
import { diesWithoutWorking } from "./no-work";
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
  /** Its own hours or dollars ran out, and not its workload's budget. */
  byOwnLimit?: boolean;
  reported?: Change["reported"];
}

const LIMITS_IN_WORDS = { time_limit: "its time limit", spend_limit: "a spending limit" };

/** The code and reason, with what the row adds to them: the limit that it drained for, and its symptoms. */
function explain(instance: Instance, { code, reason }: Pick<Kill, "code" | "reason">) {
  const { stateCause } = instance;
  if (code === "drained" && (stateCause === "time_limit" || stateCause === "spend_limit")) {
    return { code: stateCause, reason: inSentences(`It was drained for ${LIMITS_IN_WORDS[stateCause]}`, reason) };
  }
  const { health, failure } = KILL_KINDS[code];
  const symptoms = health || failure || code === "idle" ? symptomsOf(instance) : [];
  return { code, reason: inSentences(reason, ...symptoms.map(({ message }) => message)) };
}

/** Saves the kill and its pending teardown. Returns false if the instance has moved on since it was read. */
export function kill(store: Store, instance: Instance, how: Kill): Promise<boolean> {
  const { nothingRented, cause, byOwnLimit = false, ...given } = how;
  const change = { ...given, ...explain(instance, given) };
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
        stateCause: diesWithoutWorking(instance, byOwnLimit) ? "no_work" : null,
        killedAt: locked.clock.now(),
        teardown: nothingToDestroy ? "confirmed" : "pending",
        releasedAt: instance.releasedAt,
        ...freshOrder(null),
      },
    });
    if (killed && isFailure(change.code, cause)) await settleFailure(locked, instance);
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
