import { inSentences } from "../../lib/text";
import type { Actor, Store } from "../../store";
import { transition } from "../../store/instances";
import type { Instance } from "../../store/schema";
import { requireMayRemove } from "./autopilot-gate";
import type { End } from "./limits";
import { failingSince } from "./no-work";
import { who, withInstance, wrongState } from "./orders";
import type { Uses } from "./services";
import { signalTime, withWait } from "./unlist";

/** It registered on the Go manager's routes, which have no call by which a running worker learns its state. */
export const isDeafToDrain = ({ runnerId, tokenUsed }: Instance) => runnerId !== null && !tokenUsed;

const DEAF = "Its image cannot hear a drain, so it works on until it is seen idle, or until the deadline";

/** Asks a running worker to finish its current work. It is killed when it says so, or at the deadline. */
export function drain(store: Uses<"hooks">, actor: Actor, id: number, reason?: string): Promise<void> {
  return withInstance(store, id, async (locked, instance) => {
    if (instance.state === "draining") return;
    if (instance.state !== "running") throw wrongState(instance, "drained");
    await requireMayRemove(locked, actor, instance);
    await beginDrain(locked, instance, actor, reason ?? `Drained by ${who(actor)}`);
  });
}

/** A drain for a limit ends with that limit's kill code, at `endsAt` at the latest. */
export async function beginDrain(
  locked: Store,
  instance: Instance,
  actor: Actor,
  why: string,
  cause?: End["code"] | "no_work",
  endsAt?: Date,
) {
  const signalAt = await signalTime(locked, instance, endsAt);
  return transition(locked, instance, {
    to: "draining",
    actor,
    reason: isDeafToDrain(instance) ? inSentences(why, DEAF) : withWait(why, signalAt, locked),
    intended: { signalAt, stateCause: cause ?? (failingSince(instance) && "no_work") },
  });
}
