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

    // The queue is worked through in order, so a batch waits for all before it. Work is counted in tasks of the pooled length.
    let ahead = 0;
    for (const batch of backlog.open) {
      const running = backlog.running.filter(({ batchId }) => batchId === batch.id);
      const seconds = (batch.runs > 0 && taskSecondsOf(batch, running)) || pooled;
      const own = (batch.queued * seconds) / pooled;
      const [begins, lastStarts] = [ahead, ahead + own].map((count) => secondsToStart(slots, pooled, count));
      ahead += own;
      const left = running.map(({ elapsed }) => secondsLeft(elapsed, seconds));
      const ends = left.reduce((a, b) => Math.max(a, b), batch.queued > 0 ? (lastStarts ?? 0) + seconds : 0);
      // While it is the only batch, the whole fleet bills for it, idle slots and boots included.
      const work = (batch.queued * seconds + sum(left, (each) => each)) / slots.length;
      const billed = backlog.open.length === 1 ? Math.max(work, lastStarts ?? 0, begins ?? 0) : work;
      estimates.set(batch.id, {
        endAt: later(clock.now(), ends * SECOND),
        cost: spentOn(batch) + (dph * billed) / 3600,
      });
    }
  }
  return estimates;
}
