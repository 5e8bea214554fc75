import { eq } from "drizzle-orm";
import type { Crew } from "../../../core/fleet/services";
import type { Store } from "../../../store";
import { demand, scalers } from "../../../store/schema";
import { DEFAULT_POLICY, type Policy } from "../../../store/shapes/policy";
import { withTaskCounts } from "../demand/backlog";
import { type Demand, describeDemand } from "../demand/status";
import { hasWoundDown } from "./stance";

function warmWorkers(policy: Policy, reading: Demand, { workers, busy }: Crew, now: Date): number {
  const { minInstances, targetRate } = policy;
  // With no source, a target means that there is always work.
  if (reading.status === "none") return targetRate ? 0 : minInstances;
  if (reading.demandQueued) return 0;
  if (reading.status === "unknown") return reading.active ? 0 : minInstances;
  if (hasWoundDown(policy, reading, now)) return minInstances;
  // A busy worker may hold several tasks. With none busy, each task has hung on one.
  const tasks = reading.running ?? 0;
  return Math.max(0, workers - (busy > 0 ? Math.min(busy, tasks) : tasks));
}

/** For each workload, how many of its `running` workers the scaler keeps although it has no work for them. */
export async function keptWarm({ db, clock }: Store, running: ReadonlyMap<string | null, Crew>) {
  const rows = await db
    .select({ workload: scalers.workload, policy: scalers.policy, source: demand })
    .from(scalers)
    .leftJoin(demand, eq(demand.workload, scalers.workload));
  const now = clock.now();
  const warm = new Map<string, number>();
  for (const { workload, policy, source } of rows) {
    const crew = running.get(workload);
    if (!crew || policy.mode === "off") continue;
    const reading = describeDemand(source ? await withTaskCounts(db, source) : undefined, crew.workers, now);
    warm.set(workload, warmWorkers({ ...DEFAULT_POLICY, ...policy }, reading, crew, now));
  }
  return warm;
}
