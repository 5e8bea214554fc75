import { msBetween, SECOND } from "../../../lib/clock";
import type { DemandRow } from "../../../store/schema";

/** `none` is a workload with no demand source. `unknown` is a source that has gone quiet, which is never zero. */
export type DemandStatus = "none" | "unknown" | "idle" | "busy" | "queued" | "workers_dead";

export function isStale(row: DemandRow | undefined, now: Date): boolean {
  if (row?.source === "tasks") return false;
  return !row?.reportedAt || msBetween(row.reportedAt, now) > row.staleSeconds * SECOND;
}

/** The counts are the last ones reported, however old; `stale` and `status` say whether to believe them. */
export function describeDemand(row: DemandRow | undefined, runningInstances: number, now: Date) {
  const stale = isStale(row, now);
  const demandQueued = Boolean(row?.queued);
  const active = Boolean(row?.running);
  const workersDead = demandQueued && runningInstances === 0;

  function status(): DemandStatus {
    if (!row) return "none";
    if (stale) return "unknown";
    if (demandQueued) return workersDead ? "workers_dead" : "queued";
    return active ? "busy" : "idle";
  }

  return {
    queued: row?.queued ?? null,
    running: row?.running ?? null,
    active,
    demandQueued,
    workersDead,
    stale,
    status: status(),
    source: row?.source ?? ("none" as const),
    reportedAt: row?.reportedAt?.toISOString() ?? null,
    idleSince: row?.idleSince?.toISOString() ?? null,
    starvedAt: row?.starvedAt?.toISOString() ?? null,
    error: row?.error ?? null,
    staleSeconds: row?.staleSeconds ?? null,
    curio: row?.source === "curio" ? { schema: row.curioSchema, taskNames: row.taskNames } : null,
  };
}
export type Demand = ReturnType<typeof describeDemand>;
