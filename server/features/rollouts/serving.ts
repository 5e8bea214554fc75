import { endpointsOf, hasEndpoints, isPolled } from "../../core/fleet/endpoints";
import type { Row, Scene } from "./scene";

/** The ports of its revision for which pollers are not told of this worker. None if nobody polls. */
export function missingPorts({ workload, specs, now }: Scene, row: Row): string[] {
  if (!isPolled(workload, now)) return [];
  const listed = endpointsOf(row).endpoints?.ports;
  return (specs.get(row.revision ?? 0)?.ports ?? []).filter((port) => !listed?.[port]);
}

/** Whether pollers would be left with no proven worker, were this one to go down. */
export function isLastServing({ workload, rows, now }: Scene, row: Row): boolean {
  const isStandIn = (other: Row) => other.id !== row.id && !other.trial && hasEndpoints(other);
  return isPolled(workload, now) && hasEndpoints(row) && !rows.some(isStandIn);
}
