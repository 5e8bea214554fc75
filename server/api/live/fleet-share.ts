import type { Socket } from "socket.io";
import { narrowStatus } from "../../core/fleet/scoped-status";
import type { FleetStatus } from "../../core/fleet/status";
import { isInScope, narrowed } from "../../store";
import type { Person } from "../auth/callers";
import { changedFields, type FleetMirror } from "./fleet-mirror";
import type { FleetPatch, FleetSnapshot, TelemetryRow } from "./protocol";

export type FleetShare = ReturnType<typeof startShare>;

/** Sends a limited token its part of a snapshot, and gives the means to send its part of what follows. */
export function startShare(socket: Socket, person: Person, snapshot: FleetSnapshot) {
  const instances = narrowed(snapshot.instances, person.scope);
  const own = new Set(instances.map(({ id }) => id));
  let status = narrowStatus(snapshot.status, person.scope, own);
  socket.emit("fleet:snapshot", { ...snapshot, instances, status });

  return {
    patch(whole: FleetPatch, mirror: FleetMirror | undefined) {
      const changed = whole.changed.flatMap((change) => {
        if (own.has(change.id)) return change;
        if (!isInScope(person.scope, change.workload)) return [];
        own.add(change.id);
        // One that has only now joined a workload is new here, though not to the fleet.
        return mirror?.view(change.id) ?? change;
      });
      const removed = whole.removed.filter((id) => own.delete(id));
      if (changed.length + removed.length > 0) socket.emit("fleet:patch", { changed, removed });
    },
    telemetry(all: TelemetryRow[]) {
      const rows = all.filter(([id]) => own.has(id));
      if (rows.length > 0) socket.emit("fleet:telemetry", rows);
    },
    status(whole: FleetStatus) {
      const before = status;
      status = narrowStatus(whole, person.scope, own);
      const changed = changedFields(before, status);
      if (Object.keys(changed).length > 0) socket.emit("fleet:status", changed);
    },
  };
}
