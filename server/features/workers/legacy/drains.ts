import { eq } from "drizzle-orm";
import { isDeafToDrain } from "../../../core/fleet/drain";
import { kill } from "../../../core/fleet/kill";
import type { Uses } from "../../../core/fleet/services";
import type { Feature } from "../../../core/monitor/jobs";
import { msBetween, SECOND } from "../../../lib/clock";
import { exclusively, MONITOR, type Store } from "../../../store";
import { findInstances } from "../../../store/instances";
import { type Instance, instances } from "../../../store/schema";
import type { CuzkStatus } from "../../../store/shapes/cuzk-status";
import { markWatched, readReports } from "../cuzk/statuses";

/** An older status may be from before the daemon took another proof. */
const STATUS_LIFE_MS = 5 * SECOND;

/** A part that is missing proves nothing. Finished jobs stay listed for a while. */
function isIdle({ synthesis, counters, gpu_workers, pipelines }: CuzkStatus): boolean {
  return (
    synthesis?.active === 0 &&
    counters?.queue_depth === 0 &&
    gpu_workers.length > 0 &&
    gpu_workers.every(({ state }) => state === "idle") &&
    pipelines.every((job) => job.total_partitions > 0 && job.partitions_done >= job.total_partitions)
  );
}

type ReadDemand = (store: Store, workload: string) => Promise<{ status: string; reportedAt: string | null }>;

/** What shows that the worker has nothing in hand, or null if nothing does. Its own daemon knows best. */
async function proofOfIdleness(store: Store, { id, workload, stateSince }: Instance, readDemand: ReadDemand) {
  const [report] = await readReports(store, [id]);
  if (report?.status && report.at && msBetween(new Date(report.at), store.clock.now()) <= STATUS_LIFE_MS) {
    return isIdle(report.status) ? "its daemon has no proof in hand" : null;
  }
  if (workload === null) return null;
  const { status, reportedAt } = await readDemand(store, workload);
  return status === "idle" && reportedAt && new Date(reportedAt) >= stateSince ? `${workload} has no work` : null;
}

/** These workers never report `drained`, so they would bill until the deadline with nothing to do. */
async function endIdleDrains(store: Uses<"rests">, readDemand: ReadDemand): Promise<void> {
  const deaf = (await findInstances(store.db, eq(instances.state, "draining"))).filter(isDeafToDrain);
  if (deaf.length === 0) return;
  // With an SSH key, a watched instance has its daemon's status read.
  await markWatched(
    store,
    deaf.map(({ id }) => id),
  );
  for (const instance of deaf) {
    await exclusively(store, async (locked) => {
      const proof = await proofOfIdleness(locked, instance, readDemand);
      if (proof) await kill(locked, instance, { actor: MONITOR, code: "drained", reason: `Drained: ${proof}` });
    });
  }
}

/** It runs with the legacy listener off too, since running workers need that no longer. */
export const idleDrains =
  (readDemand: ReadDemand): Feature =>
  () => ({
    jobs: [{ name: "end idle drains", everyMs: 2 * SECOND, run: (store) => endIdleDrains(store, readDemand) }],
  });
