import { eq } from "drizzle-orm";
import type { Store } from "../../../store";
import { demand, scalers } from "../../../store/schema";
import { DEFAULT_POLICY, type Policy } from "../../../store/shapes/policy";
import { type Demand, describeDemand } from "../demand/status";
import { hasWoundDown } from "./stance";

function warmWorkers(policy: Policy, reading: Demand, workers: number, now: Date): number {
  const { minInstances, targetRate } = policy;
  // With no source, a target means that there is always work.
  if (reading.status === "none") return targetRate ? 0 : minInstances;
  if (reading.demandQueued) return 0;
  if (reading.status === "unknown") return reading.active ? 0 : minInstances;
  return hasWoundDown(policy, reading, now) ? minInstances : Math.max(0, workers - (reading.running ?? 0));
}

/** For each workload, how many of its `running` workers the scaler keeps although it has no work for them. */
export async function keptWarm({ db, clock }: Store, running: ReadonlyMap<string | null, number>) {
  const rows = await db
    .select({ workload: scalers.workload, policy: scalers.policy, source: demand })
    .from(scalers)
    .leftJoin(demand, eq(demand.workload, scalers.workload));
  const now = clock.now();
  return new Map(
    rows.flatMap(({ workload, policy, source }) => {
      const workers = running.get(workload);
      if (!workers || policy.mode === "off") return [];
      const reading = describeDemand(source ?? undefined, workers, now);
      return [[workload, warmWorkers({ ...DEFAULT_POLICY, ...policy }, reading, workers, now)] as const];
    }),
  );
}
