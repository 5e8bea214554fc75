import { and, asc, eq, inArray } from "drizzle-orm";
import { isLeftAlone, isOutdated, REVISION_COLUMNS } from "../../core/fleet/outdated";
import { isRollback } from "../../core/workloads/rollout-state";
import type { Db } from "../../store";
import { isLive, scanInstances } from "../../store/instances";
import { instances, rollouts, workloads } from "../../store/schema";

/** Each workload's latest rollout, or only that of `workload`. */
export async function listRollouts(db: Db, workload?: string) {
  const which = workload === undefined ? undefined : eq(rollouts.workload, workload);
  const latest = await db.select().from(rollouts).where(which).orderBy(asc(rollouts.workload));
  const fallbacks = await db.select({ name: workloads.name, revision: workloads.fallbackRevision }).from(workloads);
  const theirs = inArray(
    instances.workload,
    latest.map((rollout) => rollout.workload),
  );
  const live = await scanInstances(db, [...REVISION_COLUMNS, "workload", "pinned"], and(isLive, theirs));
  return latest.map(({ id: _id, misses: _misses, avoided: _avoided, startedAt, endedAt, comparison, ...rollout }) => {
    const outdated = live.filter((row) => row.workload === rollout.workload && isOutdated(row));
    const costOf = (rate: number) => (comparison && rate > 0 ? comparison.dph / rate : null);
    return {
      ...rollout,
      rollback: isRollback(rollout),
      /** The revision that the autopilot rents in place of the current one, if any. */
      fallback: fallbacks.find(({ name }) => name === rollout.workload)?.revision ?? null,
      startedAt: startedAt.toISOString(),
      endedAt: endedAt?.toISOString() ?? null,
      remaining: outdated.filter((row) => !isLeftAlone(row)).length,
      leftAlone: outdated.filter(isLeftAlone).length,
      /** Both costs are at the new worker's price, so they differ by the revision alone. */
      comparison: comparison && {
        ...comparison,
        costPerUnitBefore: costOf(comparison.before),
        costPerUnitAfter: costOf(comparison.after),
      },
    };
  });
}
