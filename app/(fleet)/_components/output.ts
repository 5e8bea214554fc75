import type { UnitOf } from "@/app/_lib/units";
import { summarize } from "@/server/core/fleet/summary";
import type { InstanceView } from "@/server/core/fleet/view";
import { ratesByUnit } from "@/server/features/workers/output/units";

/** What is being made, in the order of the units' names: any order by amount would flip as the fleet changes. */
export function outputByUnit(instances: InstanceView[], unitOf: UnitOf) {
  const running = instances.filter(({ state }) => state === "running");
  return Object.keys(ratesByUnit(running, unitOf))
    .sort()
    .map((unit) => ({ unit, ...summarize(instances.filter(({ workload }) => unitOf(workload) === unit)) }));
}
