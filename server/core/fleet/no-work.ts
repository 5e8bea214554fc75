import { and, eq, gt } from "drizzle-orm";
import { HOUR, later, latest, MINUTE, msBetween } from "../../lib/clock";
import { groupBy } from "../../lib/group-by";
import { actsAlone, exclusively, isAutopilot, MONITOR, type Store } from "../../store";
import { scanInstances } from "../../store/instances";
import { type Instance, instances, type Workload } from "../../store/schema";
import { forgiveFailures } from "../market/host-results";
import { findWorkload } from "../workloads/workloads";
import { machinesOfKills } from "./failures";
import { FAULT_COLUMNS, faultOf, isReady } from "./faults";
import { MACHINES_THAT_CLEAR_HOSTS, pause, resumeWorkload } from "./pause";
import { isOnTrial } from "./trial";

export const NO_WORK_COLUMNS = [
  ...FAULT_COLUMNS,
  ...(["id", "workload", "machineId", "createdBy", "createdAt", "provenAt", "stateSince", "stateCause"] as const),
  ...(["idleSince", "gpuUse", "warmSince", "finishedAt", "recoveredAt", "trial", "lastTaskAt"] as const),
] as const;
type Row = Pick<Instance, (typeof NO_WORK_COLUMNS)[number]> & Partial<Pick<Instance, "killReason">>;

/** Work of this long shows that the workload can work. */
const STEADY_MS = 5 * MINUTE;
const MEMORY_MS = 6 * HOUR;
const TELLING_SHARE = 0.2;

/** Since when it has failed in a way that the next rental may repeat, or null if it has not. */
export function failingSince(row: Row): Date | null {
  if (isOnTrial(row)) return null;
  const { idleSince, provenAt, createdBy, lastTaskAt } = row;
  // A task may take long before it uses the GPU, and has its timeout.
  const neverWorked = idleSince && !lastTaskAt && (!provenAt || msBetween(provenAt, idleSince) < STEADY_MS);
  // A rental that an operator makes may be meant to sit there.
  return faultOf(row)?.since ?? (neverWorked && actsAlone({ kind: createdBy }) ? idleSince : null);
}

/** Whether this kill counts against the workload. A limit that is too short for the boot would end each new rental too. */
export function diesWithoutWorking(row: Row, byOwnLimit: boolean): boolean {
  const cutShort = byOwnLimit && row.provenAt === null && isAutopilot({ kind: row.createdBy });
  return cutShort || row.stateCause === "no_work" || failingSince(row) !== null;
}

const diedWithoutWorking = (now: Date) =>
  and(eq(instances.stateCause, "no_work"), gt(instances.killedAt, later(now, -MEMORY_MS)));

/** They are not banned, but only another machine can show whose fault it was. */
export function machinesThatDidNoWork({ db, clock }: Store, workload: Workload) {
  return machinesOfKills(db, workload, diedWithoutWorking(clock.now()));
}

const isSound = (row: Row) => isReady(row) && row.idleSince === null;
const machinesOf = (rows: Row[]) => new Set(rows.map(({ machineId }) => machineId)).size;

/** They are a good part of the workload's workers, or its newest ones. */
function pointAtWorkload(failing: Row[], sound: Row[]): boolean {
  const newestSound = sound.reduce((newest, { id }) => Math.max(newest, id), 0);
  const areMany = failing.length > TELLING_SHARE * (failing.length + sound.length);
  return machinesOf(areMany ? failing : failing.filter(({ id }) => id > newestSound)) >= MACHINES_THAT_CLEAR_HOSTS;
}

/** Pauses each workload whose workers do not work, and resumes it once one does. `live` is the whole fleet. */
export async function pauseWorkloadsThatDoNotWork(store: Store, live: Row[], workloads: Workload[]): Promise<void> {
  const now = store.clock.now();
  const dead = await scanInstances(store.db, [...NO_WORK_COLUMNS, "killReason"], diedWithoutWorking(now));
  const byWorkload = groupBy<Row, string | null>([...dead, ...live], (row) => row.workload);
  for (const workload of workloads) {
    const rows: Row[] = byWorkload.get(workload.name) ?? [];
    const sound = rows.filter(isSound);
    // An operator who resumed it knew of the earlier ones.
    const failing = rows.filter((row) => {
      const since =
        row.stateCause === "no_work"
          ? (failingSince({ ...row, state: "running" }) ?? row.createdAt)
          : failingSince(row);
      return since !== null && since > latest(workload.resumedAt);
    });
    if (workload.pauseCause !== "no_work") {
      if (pointAtWorkload(failing, sound)) await blameWorkload(store, workload, failing);
    } else if (hasRecovered(workload, failing, sound, now)) {
      await resumeWorkload(store, MONITOR, workload.name, "its workers have recovered");
    }
  }
}

function hasRecovered({ pausedAt }: Workload, failing: Row[], sound: Row[], now: Date): boolean {
  const isProof = ({ stateSince, recoveredAt, gpuUse, finishedAt, warmSince, vitals }: Row) => {
    // Its run was ending for lack of work.
    if (warmSince && vitals?.excusedEndings) return true;
    const since = latest(stateSince, recoveredAt);
    const works = gpuUse === "used" || (finishedAt !== null && finishedAt > since);
    return works && pausedAt !== null && since > pausedAt && msBetween(since, now) >= STEADY_MS;
  };
  const stillFailing = failing.filter(({ state }) => state === "running");
  return sound.some(isProof) && !pointAtWorkload(stillFailing, sound);
}

function blameWorkload(store: Store, { name, resumedAt }: Workload, failing: Row[]): Promise<void> {
  return exclusively(store, async (locked) => {
    const workload = await findWorkload(locked.db, name);
    if (!workload || workload.resumedAt?.getTime() !== resumedAt?.getTime()) return;
    await forgiveFailures(locked.db, failing);
    const example = failing.flatMap((row) => faultOf(row)?.reason ?? row.killReason ?? []).at(-1);
    const why = `workers of ${name} do no work, on ${machinesOf(failing)} machines`;
    await pause(locked, workload, example ? `${why}. The last: ${example}` : why, "no_work");
  });
}
