import { type FleetPatch, TELEMETRY_FIELDS, type TelemetryRow } from "@/server/api/live/protocol";
import type { InstanceView } from "@/server/core/fleet/view";

/** Untouched instances keep their identity, so their rows need not render again. */
export function applyPatch(instances: readonly InstanceView[], { changed, removed }: FleetPatch): InstanceView[] {
  const byId = new Map(instances.map((instance) => [instance.id, instance]));
  for (const change of changed) {
    const known = byId.get(change.id);
    // Only a new instance comes whole; telemetry for one that is not listed has nothing to join.
    if (known || change.createdAt) byId.set(change.id, { ...known, ...change } as InstanceView);
  }
  for (const id of removed) byId.delete(id);
  return [...byId.values()];
}

export function telemetryPatch(rows: TelemetryRow[]): FleetPatch {
  const changed = rows.map(([id, ...values]) => ({
    id,
    ...Object.fromEntries(TELEMETRY_FIELDS.map((field, index) => [field, values[index] ?? null])),
  }));
  return { changed, removed: [] };
}
