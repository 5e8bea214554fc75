import { Refusal } from "../../lib/errors";
import { type Actor, appendEvent, defineRecord, type Store } from "../../store";
import { disown, forgetVastId, transition } from "../../store/instances";
import type { Instance } from "../../store/schema";
import type { KillCode } from "../../store/shapes/kill-codes";
import { who, withInstance, wrongState } from "./orders";

/** Adopted rentals that were let go. An operator has chosen to keep them, so none is reaped, or taken back by its worker. */
export const letGoRecord = defineRecord<{ vastIds: number[] }>("spared");

/** Ends an instance without a destroy. Its rental, if Vast shows it again, is an unmanaged one. */
export async function letGo(
  locked: Store,
  instance: Instance,
  how: { actor: Actor; code: KillCode; reason: string },
): Promise<void> {
  const { db, clock } = locked;
  const { id, vastId, state, origin } = instance;
  const { actor, code, reason } = how;
  if (state === "killed") {
    await appendEvent(locked, actor, { type: "teardown", instanceId: id, status: "confirmed", reason });
  } else {
    const intended = { killCode: code, killReason: reason, killedAt: clock.now() };
    if (!(await transition(locked, instance, { ...how, to: "killed", intended }))) throw wrongState(instance, "let go");
  }
  await disown(locked, id);
  await forgetVastId(db, id);
  if (origin !== "adopted" || vastId === null) return;
  await letGoRecord.write(db, { vastIds: [...new Set([...((await letGoRecord.read(db))?.vastIds ?? []), vastId])] });
}

/** Undoes an adoption. Repeating it does nothing. */
export function release(store: Store, actor: Actor, id: number): Promise<void> {
  return withInstance(store, id, async (locked, instance) => {
    if (instance.killCode === "released") return;
    if (instance.origin !== "adopted") throw new Refusal("CONFLICT", `Instance ${id} was not adopted by hand`);
    if (instance.state === "killed") throw wrongState(instance, "let go");
    const { vastId, tokenUsed, limits, selfStopSeconds } = instance;
    if (tokenUsed && limits.maxHours !== null) {
      throw new Refusal(
        "CONFLICT",
        "Its worker would still destroy it at its time limit. Lift that, and wait for a heartbeat",
      );
    }
    const mayStop = tokenUsed && selfStopSeconds !== null ? ". Its worker gets no more answers, and will stop it" : "";
    const reason = `Let go by ${who(actor)}: Vast instance ${vastId} lives on, unmanaged${mayStop}`;
    await letGo(locked, instance, { actor, code: "released", reason });
  });
}
