import { MINUTE, msBetween } from "../../../lib/clock";
import type { Policy } from "../../../store/shapes/policy";
import type { Demand } from "../demand/status";
import type { Need } from "./capacity";

/** Output is measured over a window, which a dry spell drags down for this long afterwards. */
const OUTPUT_RECOVERY_MS = 30 * MINUTE;

export interface Stance {
  need: Need;
  grow: boolean;
  removalsBlocked: string | null;
  /** Whether low output says anything about a worker. It does not while workers may be waiting for work. */
  outputCounts: boolean;
}

/** There has been no work for the policy's whole idle time. */
export function hasWoundDown({ idleMinutes }: Policy, { status, idleSince }: Demand, now: Date): boolean {
  return status === "idle" && (!idleSince || msBetween(new Date(idleSince), now) >= idleMinutes * MINUTE);
}

/** What demand and the operator's policy ask of the fleet. The planner and the guard both start from this. */
export function stanceOf(policy: Policy, demand: Demand, now: Date): Stance {
  const { targetRate, minInstances } = policy;
  const since = (time: string | null) => (time ? msBetween(new Date(time), now) : Number.POSITIVE_INFINITY);
  const hasWork = demand.active || demand.demandQueued;

  // A queue of tasks asks for no rate. `taskStance` adds the workers that it does ask for.
  if (demand.source === "tasks" || hasWoundDown(policy, demand, now)) {
    return { need: { rate: 0, instances: minInstances }, grow: false, removalsBlocked: null, outputCounts: false };
  }

  function removalsBlocked(): string | null {
    if (demand.status === "unknown") return "Demand is unknown";
    if (targetRate === null) return "No target is set and the workload is not idle";
    return null;
  }
  return {
    need: { rate: targetRate ?? 0, instances: Math.max(minInstances, hasWork && targetRate === null ? 1 : 0) },
    // Unknown demand keeps to the last reading.
    grow: demand.status === "none" || hasWork,
    removalsBlocked: removalsBlocked(),
    outputCounts: demand.status === "none" || (hasWork && since(demand.starvedAt) >= OUTPUT_RECOVERY_MS),
  };
}
