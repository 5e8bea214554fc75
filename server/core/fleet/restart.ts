import { Refusal } from "../../lib/errors";
import { type Actor, appendEvent, type Store } from "../../store";
import { orderReboot, orderRestart } from "../../store/instances";
import type { Instance } from "../../store/schema";
import { whyScriptCannot } from "../../store/shapes/abilities";
import { atRevision } from "../workloads/revisions";
import { findWorkload } from "../workloads/workloads";
import { who, withInstance, wrongState } from "./orders";
import { canReboot } from "./rebootable";
import { signalTime, withWait } from "./unlist";

function requireUninterrupted({ id, interruption }: Instance): void {
  if (interruption) throw new Refusal("CONFLICT", `Instance ${id} has yet to come back from its ${interruption.kind}`);
}

/** Has the worker script end `run` and start it again. Repeating it before the worker has heard does nothing. */
export function restart(store: Store, actor: Actor, id: number, reason?: string): Promise<void> {
  return withInstance(store, id, async (locked, instance) => {
    if (instance.state !== "running") throw wrongState(instance, "restarted");
    requireUninterrupted(instance);
    const unable = whyScriptCannot(instance, "restart");
    if (unable) throw new Refusal("PRECONDITION_FAILED", `Instance ${id} cannot restart its run. ${unable}`);
    const workload = await findWorkload(locked.db, instance.workload ?? "");
    if (!workload || !(await atRevision(locked.db, workload, instance.revision)).commands.run?.trim()) {
      throw new Refusal("PRECONDITION_FAILED", `Instance ${id} has no run command to restart. Reboot it instead.`);
    }
    if (instance.command) return;
    const signalAt = await signalTime(locked, instance);
    await orderRestart(locked, instance, { signalAt });
    const note = withWait(reason ?? `Its run is being restarted by ${who(actor)}`, signalAt, locked);
    await appendEvent(locked, actor, { type: "note", instanceId: id, reason: note });
  });
}

/** Saves the intent to have Vast restart the container, which keeps its disk and its GPUs. */
export function reboot(store: Store, actor: Actor, id: number, reason?: string): Promise<void> {
  return withInstance(store, id, async (locked, instance) => {
    if (instance.interruption?.kind === "reboot") return;
    if (instance.starting || !canReboot(instance)) throw wrongState(instance, "rebooted");
    requireUninterrupted(instance);
    const signalAt = await signalTime(locked, instance);
    await orderReboot(locked, id, signalAt);
    const note = withWait(reason ?? `Rebooted by ${who(actor)}`, signalAt, locked);
    await appendEvent(locked, actor, { type: "note", instanceId: id, reason: note });
  });
}
