import { bootHoursOf } from "../../../core/market/estimate";
import { latest, MINUTE, msBetween } from "../../../lib/clock";
import type { Store } from "../../../store";
import type { Instance, Workload } from "../../../store/schema";
import { scriptCan } from "../../../store/shapes/abilities";
import type { Policy } from "../../../store/shapes/policy";
import { readBacklog, whyNoTakers } from "../demand/backlog";
import { CREW_COLUMNS } from "../demand/forecast";
import { isDependable, isRunning, type Worker } from "./capacity";
import { crewSize } from "./crew-size";

export const TASK_COLUMNS = [...CREW_COLUMNS, "scriptVersion", "stateSince", "lastTaskAt", "tasksFailedInRow"] as const;
type Row = Pick<Instance, (typeof TASK_COLUMNS)[number]>;

/** What a queue of tasks asks of the fleet: a number of workers, and which of them must stay. */
export async function taskStance(store: Store, workload: Workload, policy: Policy, given: Worker[], rows: Row[]) {
  const now = store.clock.now();
  const backlog = await readBacklog(store, workload);
  const busy = new Set(backlog.running.map(({ instanceId }) => instanceId));
  const lingerMs = Math.min(policy.idleMinutes, policy.taskIdleMinutes) * MINUTE;
  const rowsById = new Map(rows.map((row) => [row.id, row]));

  const members = given.flatMap((worker) => {
    const row = rowsById.get(worker.id);
    if (!row) return [];
    // An older script would never take a task. One that states no version may be what every rental runs.
    const isTooOld = row.scriptVersion !== null && !scriptCan(row, "tasks") && backlog.queued > 0;
    const lingers = isRunning(worker) && msBetween(latest(row.stateSince, row.lastTaskAt), now) < lingerMs;
    const hasTask = busy.has(worker.id);
    // A task may leave the GPU unused, and an idle mark from an empty queue says nothing against the worker.
    const useless = isTooOld || (!hasTask && Boolean(worker.useless && worker.doubted));
    const held = hasTask || (isRunning(worker) && !useless && !worker.ending && (lingers || backlog.queued > 0));
    return [{ row, worker: { ...worker, useless, degraded: false, hasTask, held } }];
  });
  const crew = members.flatMap(({ row, worker }) => (isDependable(worker) ? { ...row, kept: worker.held } : []));
  const { instances, ...outlook } = crewSize(backlog, crew, policy.targetRate, now);
  return {
    workers: members.map(({ worker }): Worker => worker),
    need: { rate: 0, instances: Math.max(policy.minInstances, instances) },
    backlog: {
      ...outlook,
      typicalBootHours: bootHoursOf(workload),
      ...(crew.length < policy.minInstances && { lastStartSeconds: null }),
    },
    rentalsBlocked: whyNoTakers(workload),
  };
}
