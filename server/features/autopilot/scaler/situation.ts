import { and, eq, gt, inArray } from "drizzle-orm";
import { autopilotBlock } from "../../../core/fleet/autopilot-gate";
import { BILLED_COLUMNS, billedDph } from "../../../core/fleet/billing";
import { machinesTheImageFailedOn } from "../../../core/fleet/failures";
import { machinesThatDidNoWork } from "../../../core/fleet/no-work";
import { createEstimator, handoverHours } from "../../../core/market/estimate";
import { listHostResults } from "../../../core/market/host-results";
import { findRollout } from "../../../core/workloads/rollout-state";
import { HOUR, later } from "../../../lib/clock";
import { sum } from "../../../lib/sum";
import type { Store } from "../../../store";
import { readPolicy } from "../../../store";
import { mayBill, scanInstances } from "../../../store/instances";
import { instances, type Workload } from "../../../store/schema";
import { findDemandRow } from "../demand/demand";
import { describeDemand } from "../demand/status";
import { LOSS_MEMORY_MS, lessonsOf } from "./losses";
import { spareRate } from "./spare";
import { stanceOf } from "./stance";
import { TASK_COLUMNS, taskStance } from "./task-stance";
import { areMostUseless, liveResults, toWorkers, WORKER_COLUMNS, withoutUnderstudies } from "./workers";

const COLUMNS = [...WORKER_COLUMNS, ...BILLED_COLUMNS, ...TASK_COLUMNS, "offerId"] as const;
const RESULTS_CONSIDERED = 2_000;
const MOST_DO_NO_WORK = "Most workers do no work, so nothing is rented: replacements would most likely do none either.";

async function readRecentDeaths({ db, clock }: Store, workload: string) {
  const now = clock.now();
  const { machineId, killCode, killedAt, provenAt, degraded, failureCause } = instances;
  const dead = await db
    .select({ machineId, killCode, killedAt, provenAt, degraded, failureCause })
    .from(instances)
    .where(and(eq(instances.workload, workload), gt(killedAt, later(now, -LOSS_MEMORY_MS))));
  return lessonsOf(dead, now);
}

/** Everything stored that bears on scaling one workload. It never calls Vast, so it can run inside a transaction. */
export async function readSituation(store: Store, workload: Workload) {
  const { db, clock } = store;
  const policy = await readPolicy(db, workload.name);
  const rows = await scanInstances(db, COLUMNS, and(eq(instances.workload, workload.name), mayBill));
  const running = rows.filter((row) => row.state === "running").length;
  const demand = describeDemand(await findDemandRow(db, workload.name), running, clock.now());
  const { grow, removalsBlocked, outputCounts, ...stance } = stanceOf(policy, demand, clock.now());

  const results = await listHostResults(db, { workload: workload.name, limit: RESULTS_CONSIDERED });
  const estimator = createEstimator([...results, ...liveResults(rows)], workload, clock.now());
  const live = withoutUnderstudies(rows.filter((row) => row.state !== "killed"));
  const rollingOut = (await findRollout(db, workload.name))?.state === "running";
  const handoverBy = later(clock.now(), handoverHours(workload) * HOUR);
  const seen = toWorkers(live, estimator, outputCounts, handoverBy, rollingOut);
  const { workers, need, backlog, rentalsBlocked } =
    demand.source === "tasks"
      ? await taskStance(store, workload, policy, seen, live)
      : { ...stance, workers: seen, backlog: null, rentalsBlocked: areMostUseless(live) ? MOST_DO_NO_WORK : null };
  const { lostAtMs, avoidedMachines } = await readRecentDeaths(store, workload.name);
  for (const machineId of await machinesTheImageFailedOn(store, workload)) avoidedMachines.add(machineId);
  for (const machineId of await machinesThatDidNoWork(store, workload)) avoidedMachines.add(machineId);
  for (const worker of workers) if (worker.degraded || worker.useless) avoidedMachines.add(worker.machineId);
  for (const row of live) if (row.tasksFailedInRow > 0) avoidedMachines.add(row.machineId);
  // Whichever workload it is for, a rental may take the GPUs of its machine's other slices.
  const starting = await scanInstances(db, ["machineId"], inArray(instances.state, ["requested", "loading"]));
  const busyMachines = new Set(starting.map((row) => row.machineId));
  // Workers known only by their output look slow whenever the queue is empty, which is no reason to rent more.
  const underfed = !demand.demandQueued && !outputCounts && workers.some((worker) => worker.rateSource === "live");

  const block = await autopilotBlock(store, "remove");
  return {
    workload,
    policy,
    demand,
    workers,
    estimator,
    kinds: estimator.kinds,
    avoidedMachines,
    busyMachines,
    takenOffers: new Set(rows.map((row) => row.offerId)),
    need,
    backlog,
    outputCounts,
    rollingOut,
    grow: grow && !underfed,
    spareRate: spareRate(workers, lostAtMs, { targetRate: need.rate, maxSparePercent: policy.maxSparePercent }),
    rentalsBlocked,
    removalsBlocked: block ?? removalsBlocked,
    used: { dph: sum(rows, billedDph), instances: rows.length },
  };
}
export type Situation = Awaited<ReturnType<typeof readSituation>>;

/** The part of it that choosing offers depends on. */
export type Outlook = Pick<
  Situation,
  "policy" | "workers" | "need" | "backlog" | "estimator" | "avoidedMachines" | "busyMachines" | "takenOffers"
> & { workload: Pick<Workload, "name" | "filter" | "diskGb" | "bid"> };

/** What the workload's own limits leave. */
export function roomOf({ policy, used }: Situation) {
  return {
    dph: (policy.maxDph ?? Number.POSITIVE_INFINITY) - used.dph,
    instances: (policy.maxInstances ?? Number.POSITIVE_INFINITY) - used.instances,
  };
}
