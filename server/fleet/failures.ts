import { and, eq, gt, isNotNull, max } from "drizzle-orm";
import { HOUR, later } from "../clock";
import { clearCondition, raiseCondition } from "../conditions/conditions";
import { type Db, only } from "../db/database";
import { type Instance, instances, type Workload, workloads } from "../db/schema";
import { appendEvent, exclusively, type Store } from "../events/append";
import { type Actor, MONITOR } from "../events/types";
import { liftBans, recordBan } from "../market/bad-hosts";
import { forgiveFailures, recordHostResult } from "../market/host-results";
import { readSettings } from "../settings/settings";
import { findWorkload, getWorkload } from "../workloads/workloads";
import { findInstances, getInstance } from "./instances";
import { KILL_KINDS } from "./kill-codes";

/** New workers failing alike on this many machines, with no success between, points at the workload. */
const MACHINES_THAT_CLEAR_HOSTS = 3;
const FAILURE_MEMORY_MS = 24 * HOUR;

/** An adopted instance was running before it had a row. */
const isNewWorker = ({ provenAt, origin }: Instance) => provenAt === null && origin !== "adopted";

/** Decides whose fault a kill was, the machine's or the workload's. Runs in the kill's transaction. */
export async function settleFailure(locked: Store, id: number): Promise<void> {
  const instance = await getInstance(locked.db, id);
  const { killCode, killReason, machineId } = instance;
  if (killCode === null || killReason === null || machineId === null) return;
  const rate = killCode === "benchmark" ? instance.benchRate : null;
  await recordHostResult(locked, instance, { failure: killReason, rate });
  if (!isNewWorker(instance)) return;

  const workload = await findWorkload(locked.db, instance.workload ?? "");
  const alike = workload ? await failuresLike(locked, instance, workload) : [];
  const machineIds = [...new Set(alike.flatMap((failed) => failed.machineId ?? []))];
  if (workload && machineIds.length >= MACHINES_THAT_CLEAR_HOSTS) {
    const why = `new workers of ${workload.name} failed alike on ${machineIds.length} machines`;
    await liftBans(locked, MONITOR, machineIds, { why, automaticOnly: true });
    await forgiveFailures(
      locked.db,
      alike.map((failed) => failed.id),
    );
    await pause(locked, workload, `${why}. The last: ${killReason}`);
    return;
  }

  const { autoBanHours } = await readSettings(locked.db);
  if (!KILL_KINDS[killCode].bans || autoBanHours === 0) return;
  const expiresAt = later(locked.clock.now(), autoBanHours * HOUR);
  await recordBan(locked, MONITOR, { machineId, reason: killReason, automatic: true, expiresAt });
}

async function lastSuccess(db: Db, workload: string): Promise<Date | null> {
  const latest = await db
    .select({ at: max(instances.provenAt) })
    .from(instances)
    .where(eq(instances.workload, workload));
  return only(latest).at;
}

/** This failure and those like it since a worker last came up, or an operator last resumed. */
async function failuresLike({ db, clock }: Store, instance: Instance, workload: Workload): Promise<Instance[]> {
  const starts = [later(clock.now(), -FAILURE_MEMORY_MS), await lastSuccess(db, workload.name), workload.resumedAt];
  const since = new Date(Math.max(...starts.map((time) => time?.getTime() ?? 0)));
  const failed = await findInstances(db, and(gt(instances.killedAt, since), eq(instances.workload, workload.name)));
  return failed.filter((other) => isNewWorker(other) && other.killCode === instance.killCode);
}

async function pause(locked: Store, { name, pausedAt }: Workload, pauseReason: string): Promise<void> {
  await locked.db.update(workloads).set({ pausedAt: locked.clock.now(), pauseReason }).where(eq(workloads.name, name));
  const message = `Automatic rentals of ${name} are paused: ${pauseReason}`;
  if (!pausedAt)
    await appendEvent(locked, MONITOR, { type: "workload", workload: name, action: "paused", reason: message });
  await raiseCondition(locked, { kind: "workload_paused", workload: name, message });
}

export function resumeWorkload(store: Store, actor: Actor, name: string, why?: string): Promise<void> {
  return exclusively(store, async (locked) => {
    const { name: workload, pausedAt } = await getWorkload(locked.db, name);
    if (!pausedAt) return;
    await locked.db
      .update(workloads)
      .set({ pausedAt: null, pauseReason: null, resumedAt: locked.clock.now() })
      .where(eq(workloads.name, workload));
    const reason = `Automatic rentals of ${workload} resumed${why ? `: ${why}` : ""}`;
    await appendEvent(locked, actor, { type: "workload", workload, action: "resumed", reason });
    await clearCondition(locked, { kind: "workload_paused", workload }, actor);
  });
}

/** A new worker that comes up shows that the workload is not at fault after all. */
export async function resumeProvenWorkloads(store: Store): Promise<void> {
  for (const { name, pausedAt } of await store.db.select().from(workloads).where(isNotNull(workloads.pausedAt))) {
    const success = await lastSuccess(store.db, name);
    if (success && pausedAt && success > pausedAt) await resumeWorkload(store, MONITOR, name, "a new worker came up");
  }
}
