import { endpointsOf, hasEndpoints, isPolled, knowsAddress } from "../../core/fleet/endpoints";
import type { Row, Scene } from "./scene";

/** Whether pollers have yet to be told of this worker. An update opens no port, so it waits only for Vast's word. */
export function awaitsListing({ workload, specs, now }: Scene, row: Row): boolean {
  const ports = specs.get(row.revision ?? 0)?.ports ?? [];
  if (!isPolled(workload, now) || ports.length === 0) return false;
  if (row.trial?.role === "update") return !knowsAddress(row);
  const listed = endpointsOf(row).endpoints?.ports;
  return !ports.some((port) => listed?.[port]);
}

/** Whether pollers would be left with no proven worker, were this one to go down. */
export function isLastServing({ workload, rows, now }: Scene, row: Row): boolean {
  const isStandIn = (other: Row) => other.id !== row.id && !other.trial && hasEndpoints(other);
  return isPolled(workload, now) && hasEndpoints(row) && !rows.some(isStandIn);
}
