import { eq } from "drizzle-orm";
import type { Store } from "../../../store";
import { scalers, type Workload } from "../../../store/schema";
import { isBooting, isRunning } from "./capacity";
import { capacityOf } from "./history";
import { readSituation } from "./situation";
import { listSuggestions } from "./suggestions";

/** One workload's autopilot, for the dashboard and the agent. */
export async function scalerStatus(store: Store, workload: Workload) {
  const situation = await readSituation(store, workload);
  const { policy, demand, need, backlog, spareRate, used, workers } = situation;
  const [stored] = await store.db.select().from(scalers).where(eq(scalers.workload, workload.name));
  const pending = (await listSuggestions(store.db, workload.name)).filter(({ status }) => status === "pending");
  return {
    workload: workload.name,
    unit: workload.unit,
    ...policy,
    demand,
    /** What the fleet has to deliver now: the target, or nothing once it has been idle for long enough. */
    need,
    /** Only where tasks are the demand source. */
    ...(backlog && {
      backlog: { why: backlog.why, taskSeconds: backlog.taskSeconds, bootSeconds: backlog.bootSeconds },
    }),
    spareRate,
    ...capacityOf(situation),
    runningWorkers: workers.filter(isRunning).length,
    bootingWorkers: workers.filter(isBooting).length,
    dph: used.dph,
    /** In auto mode its actions are those just taken. */
    plan: policy.mode === "off" ? null : (stored?.report ?? null),
    suggestions: pending.map(({ id, proposer, action }) => ({ id, proposer, action })),
  };
}
export type ScalerStatus = Awaited<ReturnType<typeof scalerStatus>>;
