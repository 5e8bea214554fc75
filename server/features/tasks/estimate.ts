import { and, eq } from "drizzle-orm";
import { isInService } from "../../core/fleet/trial";
import { getWorkload } from "../../core/workloads/workloads";
import { later, SECOND } from "../../lib/clock";
import { groupBy } from "../../lib/group-by";
import { sum } from "../../lib/sum";
import type { Store } from "../../store";
import { isLive, scanInstances } from "../../store/instances";
import { type Batch, instances } from "../../store/schema";
import { readBacklog } from "../autopilot/demand/backlog";
import { CREW_COLUMNS, secondsLeft, secondsToStart, slotsOf, taskSecondsOf } from "../autopilot/demand/forecast";
import { spentOn } from "./batches";

/** When each unfinished batch will end and what it will have cost, on the workers that there are or that are booting. */
export async function estimateBatches(store: Store, wanted: Batch[]) {
  const { db, clock } = store;
  const estimates = new Map<number, { endAt: Date; cost: number }>();
  const open = wanted.filter(({ queued, running }) => queued + running > 0);
  for (const name of groupBy(open, (batch) => batch.workload).keys()) {
    const backlog = await readBacklog(store, await getWorkload(db, name));
    const live = await scanInstances(db, [...CREW_COLUMNS, "dphTotal"], and(eq(instances.workload, name), isLive));
    const crew = live.filter(isInService);
    const pooled = taskSecondsOf(backlog.runs, backlog.running);
    if (crew.length === 0 || backlog.runs.runs === 0 || pooled === null) continue;
    const slots = slotsOf(crew, backlog, pooled, clock.now());
    const dph = sum(crew, (worker) => worker.dphTotal);

    const runningIn = groupBy(backlog.running, (task) => task.batchId);

    // A batch waits for all before it. Their work is counted in tasks of the pooled length.
    let starts = 0;
    for (const batch of backlog.open) {
      const running = runningIn.get(batch.id) ?? [];
      const seconds = (batch.runs > 0 && taskSecondsOf(batch, running)) || pooled;
      starts += (batch.queued * seconds) / pooled;
      if (!open.some(({ id }) => id === batch.id)) continue;
      const lastStart = batch.queued > 0 ? secondsToStart(slots, pooled, starts) : 0;
      const left = running.map(({ elapsed }) => secondsLeft(elapsed, seconds));
      const endsIn = left.reduce((a, b) => Math.max(a, b), batch.queued > 0 ? lastStart + seconds : 0);
      const work = (batch.queued * seconds + sum(left, (each) => each)) / slots.length;
      // The only batch pays for the fleet's boots too.
      const billed = backlog.open.length === 1 ? Math.max(work, lastStart) : work;
      const cost = spentOn(batch) + (dph * billed) / 3600;
      estimates.set(batch.id, { endAt: later(clock.now(), endsIn * SECOND), cost });
    }
  }
  return estimates;
}
