import { and, eq, gt, inArray, max, type SQL } from "drizzle-orm";
import { HOUR, later, latest, msBetween } from "../../lib/clock";
import { inSentences } from "../../lib/text";
import { type Db, MONITOR, only, ROLLOUT, readSettings, type Store } from "../../store";
import { getInstance, scanInstances } from "../../store/instances";
import { type Instance, instances, type Workload } from "../../store/schema";
import { isFailure, KILL_KINDS } from "../../store/shapes/kill-codes";
import { IMAGE_FAULTS } from "../../vast/startup-errors";
import { liftBans, recordBans } from "../market/bans";
import { forgiveFailures, recordHostResult } from "../market/host-results";
import { findWorkload } from "../workloads/workloads";
import { suspectedAddress } from "./address";
import { fetchMegabits } from "./download";
import { mayBeOurNetwork } from "./link";
import { MACHINES_THAT_CLEAR_HOSTS, pause, resumeWorkload } from "./pause";
import { isOnTrial } from "./trial";

const FAILURE_MEMORY_MS = 24 * HOUR;
/** Unlike failures point at the hosts, but each costs money, and one fault can be worded in many ways. */
const FAILURES_THAT_PAUSE = 8;
const IMAGE_RETRY_MS = HOUR;

const FAILURE_COLUMNS = [
  "id",
  "origin",
  "createdBy",
  "provenAt",
  "machineId",
  "killCode",
  "failureCause",
  "killedAt",
] as const;
type Failure = Pick<Instance, (typeof FAILURE_COLUMNS)[number]>;

const killedSince = (workload: string, since: Date) =>
  and(eq(instances.workload, workload), gt(instances.killedAt, since));

/** An adopted instance was running before it had a row. */
const isNewWorker = ({ provenAt, origin }: Failure) => provenAt === null && origin !== "adopted";

/** Decides whose fault a kill was, the machine's or the workload's. Runs in the kill's transaction. */
export async function settleFailure(locked: Store, alive: Instance): Promise<void> {
  const instance = await getInstance(locked.db, alive.id);
  const { killCode, killReason, failureCause, machineId } = instance;
  if (killCode === null || killReason === null || machineId === null || isOnTrial(instance)) return;
  const workload = await findWorkload(locked.db, instance.workload ?? "");
  // Its revision has stopped a rollout, or has yet to pass one.
  if (workload?.fallbackRevision && instance.revision === workload.revision) return;
  const workloadAtFault = instance.stateCause === "no_work" && workload?.pauseCause === "no_work";
  const wasHeld = instance.releasedAt !== null && !isNewWorker(instance);
  const wasCutOff = killCode === "loading_deadline" && (await mayBeOurNetwork(locked.db, instance));
  const blamesHost = !wasCutOff && !IMAGE_FAULTS.includes(failureCause ?? "") && !workloadAtFault && !wasHeld;
  const rate = killCode === "benchmark" ? instance.benchRate : null;
  const tooSlow = killCode === "slow_download" || killCode === "registered_deadline";
  const inetDown = tooSlow && workload ? fetchMegabits(alive, workload.dataGb, locked.clock.now()) : null;
  if (blamesHost) await recordHostResult(locked, instance, { failure: killReason, rate, inetDown });
  if (!isNewWorker(instance)) return;

  const inARow = workload ? await failuresInARow(locked.db, workload) : [];
  const alike = failuresLike(instance, inARow, locked.clock.now());
  const machineIds = [...new Set(alike.flatMap((failed) => failed.machineId ?? []))];
  if (workload && machineIds.length >= MACHINES_THAT_CLEAR_HOSTS) {
    const why = `new workers of ${workload.name} failed alike on ${machineIds.length} machines`;
    await liftBans(locked, MONITOR, machineIds, { why, automaticOnly: true });
    await forgiveFailures(locked.db, alike);
    await pause(locked, workload, inSentences(why, ...suspectedAddress(instance), `The last: ${killReason}`));
    return;
  }

  if (blamesHost && KILL_KINDS[killCode].bans) await banForAWhile(locked, instance.id, machineId, killReason);
  if (workload && inARow.length >= FAILURES_THAT_PAUSE) {
    const why = `${inARow.length} new workers of ${workload.name} failed in a row`;
    await pause(locked, workload, `${why}. The last: ${killReason}`);
  }
}

async function banForAWhile(locked: Store, instanceId: number, machineId: number, reason: string): Promise<void> {
  const { autoBanHours } = await readSettings(locked.db);
  if (autoBanHours === 0) return;
  const expiresAt = later(locked.clock.now(), autoBanHours * HOUR);
  await recordBans(locked, MONITOR, new Map([[machineId, reason]]), { automatic: true, expiresAt, instanceId });
}

/** The machines of a workload's kills that match `which`, since it was last resumed. */
export async function machinesOfKills(db: Db, { name, resumedAt }: Workload, which: SQL | undefined) {
  const killed = await scanInstances(db, ["machineId"], and(killedSince(name, latest(resumedAt)), which));
  return killed.map(({ machineId }) => machineId);
}

/** Machines on which the image has just failed. They are not banned, but another try there would show nothing new. */
export function machinesTheImageFailedOn({ db, clock }: Store, workload: Workload) {
  const lately = gt(instances.killedAt, later(clock.now(), -IMAGE_RETRY_MS));
  return machinesOfKills(db, workload, and(lately, inArray(instances.failureCause, IMAGE_FAULTS)));
}

async function lastSuccess(db: Db, workload: string): Promise<Date | null> {
  const newest = await db
    .select({ at: max(instances.provenAt) })
    .from(instances)
    .where(eq(instances.workload, workload));
  return only(newest).at;
}

/** New workers' failures since one last came up, or an operator last resumed. */
async function failuresInARow(db: Db, { name, resumedAt }: Workload): Promise<Failure[]> {
  const killed = await scanInstances(
    db,
    FAILURE_COLUMNS,
    killedSince(name, latest(await lastSuccess(db, name), resumedAt)),
  );
  // A rollout keeps its own count.
  return killed.filter(
    (row) => isNewWorker(row) && row.createdBy !== ROLLOUT.kind && isFailure(row.killCode, row.failureCause),
  );
}

function failuresLike({ killCode, failureCause }: Failure, failures: Failure[], now: Date): Failure[] {
  return failures
    .filter((other) => other.killCode === killCode && other.failureCause === failureCause)
    .filter(({ killedAt }) => killedAt && msBetween(killedAt, now) < FAILURE_MEMORY_MS);
}

/** A new worker that comes up shows that the workload is not at fault after all. */
export async function resumeProvenWorkloads(store: Store, workloads: Workload[]): Promise<void> {
  for (const { name, pausedAt, pauseCause } of workloads) {
    if (!pausedAt || pauseCause === "no_work") continue;
    const success = await lastSuccess(store.db, name);
    if (success && success > pausedAt) await resumeWorkload(store, MONITOR, name, "a new worker came up");
  }
}
