import { later, msBetween, SECOND } from "../../lib/clock";
import { inSentences, spanInWords } from "../../lib/text";
import { readSettings, type Store } from "../../store";
import { getInstance } from "../../store/instances";
import type { Instance } from "../../store/schema";
import type { State } from "../../store/shapes/states";
import { findWorkload } from "../workloads/workloads";
import { hasEndpoints, isPolled } from "./endpoints";
import { endOf } from "./limits";

/** The rest of a drain's time is for the work that is under way. */
const MOST_OF_A_DRAIN = 0.5;

export const isHeldBack = ({ signalAt }: Pick<Instance, "signalAt">, now: Date) => signalAt !== null && now < signalAt;

/**
 * For an order that takes a worker off its endpoints: when it may reach the worker, so that pollers drop it first.
 * Null is at once. `endsAt` is when a limit ends the rental.
 */
export async function signalTime({ db, clock }: Store, instance: Instance, endsAt?: Date): Promise<Date | null> {
  const now = clock.now();
  if (isHeldBack(instance, now)) return instance.signalAt;
  const workload = hasEndpoints(instance) && (await findWorkload(db, instance.workload ?? ""));
  if (!workload || !isPolled(workload, now)) return null;
  const end = endsAt ?? endOf(instance, now)?.at;
  const allowedMs = Math.min(instance.deadlines.draining * SECOND, end ? msBetween(now, end) : Infinity);
  const ms = Math.min((await readSettings(db)).endpointLagSeconds * SECOND, MOST_OF_A_DRAIN * allowedMs);
  return ms > 0 ? later(now, ms) : null;
}

/** An event's reason, with the wait if there is one. */
export function withWait(reason: string, signalAt: Date | null, { clock }: Store): string {
  if (!signalAt) return reason;
  const wait = spanInWords(msBetween(clock.now(), signalAt));
  return inSentences(reason, `It has left its endpoints, and serves for ${wait} more while pollers catch up`);
}

/** The state that a reply names. A worker signals its `run` as soon as it reads `draining`. */
export async function stateToTell({ db, clock }: Store, caller: Instance, state: State): Promise<State> {
  if (state !== "draining") return state;
  const current = caller.state === "draining" ? caller : await getInstance(db, caller.id);
  return isHeldBack(current, clock.now()) ? "running" : state;
}
