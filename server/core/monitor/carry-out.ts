import { isDeepStrictEqual } from "node:util";
import { appendEvent, type Db, MONITOR, type Store } from "../../store";
import { fleetAccount } from "../../store/fleet-account";
import {
  endInterruption,
  freshOrder,
  getInstance,
  orderRestart,
  saveOrder,
  setWarning,
  transition,
} from "../../store/instances";
import type { Instance } from "../../store/schema";
import { beginDrain } from "../fleet/drain";
import { faultOf } from "../fleet/faults";
import { isKept } from "../fleet/kept";
import { kill } from "../fleet/kill";
import { letGo } from "../fleet/let-go";
import { withInstance } from "../fleet/orders";
import { abandonStart } from "../fleet/start";
import { findWorkload } from "../workloads/workloads";
import type { Finding, Watched } from "./findings";

/** Saves one finding, unless what it rests on has changed since the row was read. */
export async function carryOut(store: Store, row: Watched, finding: Finding): Promise<void> {
  const { reason } = finding;
  if (finding.action === "doubt") {
    if (row.warning !== reason || row.warningCode !== finding.code)
      await setWarning(store.db, row, reason, finding.code);
    return;
  }
  const change = { actor: MONITOR, reason };

  await withInstance(store, row.id, async (locked, instance) => {
    if (await isOutdated(locked.db, finding, row, instance)) return;
    switch (finding.action) {
      case "kill": {
        // Should it show again, it is not destroyed. With no account on record, the key may have been another's.
        if (finding.code === "disappeared" && (isKept(row) || !(await fleetAccount.read(locked.db)))) {
          return letGo(locked, instance, { ...change, code: finding.code });
        }
        const nothingRented = finding.code === "not_rented";
        const byOwnLimit = finding.end?.ofBudget === false;
        await kill(locked, instance, {
          ...change,
          code: finding.code,
          cause: finding.cause,
          nothingRented,
          byOwnLimit,
        });
        return;
      }
      case "drain":
        await beginDrain(locked, instance, MONITOR, reason, finding.end.code, finding.end.at);
        return;
      case "restart_run":
        await orderRestart(locked, row, { asCure: true });
        await appendEvent(locked, MONITOR, { type: "note", instanceId: row.id, reason });
        return;
      case "end_interruption":
        await endInterruption(locked.db, row.id);
        await appendEvent(locked, MONITOR, { type: "note", instanceId: row.id, reason });
        return;
      case "mark_stopped": {
        const intended = { ...freshOrder(null), stateCause: finding.byItself ? ("self_stop" as const) : null };
        await transition(locked, instance, { ...change, to: "stopped", intended });
        return;
      }
      case "mark_running":
        if (instance.state === "stopped") await transition(locked, instance, { ...change, to: "loading" });
        await transition(locked, await getInstance(locked.db, row.id), { ...change, to: "running" });
        return;
      case "cancel_start":
        return abandonStart(locked, instance, reason);
      case "stop_again":
        await saveOrder(locked.db, row, "stop");
        await setWarning(locked.db, row, reason, "stop_again");
        if (row.warningCode !== "stop_again")
          await appendEvent(locked, MONITOR, { type: "note", instanceId: row.id, reason });
    }
  });
}

async function isOutdated(db: Db, finding: Finding, row: Watched, current: Instance): Promise<boolean> {
  const differs = (...names: (keyof Watched)[]) => names.some((name) => !isDeepStrictEqual(row[name], current[name]));
  if (differs("version", "vastId", "interruption", "trial")) return true;
  if (current.linkTrouble && !row.linkTrouble) return true;
  if ("end" in finding && finding.end?.ofBudget) return !(await findWorkload(db, row.workload ?? ""))?.budgetEndsAt;
  if ("end" in finding) return differs("limits");
  const code = finding.action === "restart_run" ? "unhealthy" : finding.action === "kill" && finding.code;
  if (code === "idle") return differs("limits", "finishedAt") || row.vitals?.busyAt !== current.vitals?.busyAt;
  // Heartbeats move the deadline, and a worker with a fault goes on sending them.
  return code === faultOf(row)?.code ? code !== faultOf(current)?.code : differs("deadlineAt");
}
