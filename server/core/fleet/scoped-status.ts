import { and, inArray } from "drizzle-orm";
import { isInScope, type Scope, withinScope } from "../../store";
import { scanInstances } from "../../store/instances";
import { instances } from "../../store/schema";
import type { Uses } from "./services";
import { type FleetStatus, readFleetStatus } from "./status";

const UNREADABLE = "Vast's list cannot be read. An operator of the whole fleet can see why";

/** What a limited token may know. Each field is named, so that a new one is not passed on unconsidered. */
export function narrowStatus(status: FleetStatus, scope: Scope, ownInstances: ReadonlySet<number>): FleetStatus {
  const { demo, publicUrl, workerLink, caps, search, inventory, checklist } = status;
  return {
    ...{ demo, publicUrl, workerLink, caps, search, checklist },
    inventory: { ...inventory, error: inventory.error && UNREADABLE },
    conditions: status.conditions.filter(
      ({ workload, instanceId }) => isInScope(scope, workload) || (instanceId !== null && ownInstances.has(instanceId)),
    ),
    credit: null,
    unmanaged: [],
    account: { id: null, otherId: null },
  };
}

export async function readScopedStatus(services: Uses<"config" | "installationId">, scope: Scope) {
  const status = await readFleetStatus(services);
  if (scope === null) return status;
  const named = status.conditions.flatMap(({ instanceId }) => instanceId ?? []);
  const isOwn = and(inArray(instances.id, named), withinScope(instances.workload, scope));
  const own = await scanInstances(services.db, ["id"], isOwn);
  return narrowStatus(status, scope, new Set(own.map(({ id }) => id)));
}
