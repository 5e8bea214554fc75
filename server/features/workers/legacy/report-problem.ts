import { and, eq } from "drizzle-orm";
import type { Uses } from "../../../core/fleet/services";
import { PRESETS } from "../../../core/workloads/presets";
import { listWorkloads } from "../../../core/workloads/workloads";
import type { Config } from "../../../lib/config";
import { Refusal } from "../../../lib/errors";
import type { Db } from "../../../store";
import { findInstance } from "../../../store/instances";
import { instances, type Workload } from "../../../store/schema";

export const LEGACY_LISTEN_FIX =
  "Set it to where the workers' tunnel ends, such as 127.0.0.1:1235, and restart. " +
  "If the image reports to VAST_MANAGER_URL instead, name that variable in a comment in its onstart.";

export const legacyListenProblem = (workload: string) =>
  `${workload} starts a CuZK image, which reports only to the legacy listener, and LEGACY_LISTEN is off`;

/** The demo's workers use their token, whatever the image. */
export const hearsLegacyWorkers = ({ demo, legacyListen }: Config) => demo || Boolean(legacyListen);

async function needsLegacyListener(db: Db, { name, onstart }: Workload): Promise<boolean> {
  if (!onstart?.includes(PRESETS.cuzk.workload.onstart) || onstart.includes("VAST_MANAGER_")) return false;
  // An image can be rebuilt to report as any worker does and keep the preset's `onstart`, which only its workers show.
  return !(await findInstance(db, and(eq(instances.workload, name), eq(instances.tokenUsed, true))));
}

export async function workloadsNeedingLegacyListener(db: Db): Promise<string[]> {
  const names: string[] = [];
  for (const workload of await listWorkloads(db)) {
    if (await needsLegacyListener(db, workload)) names.push(workload.name);
  }
  return names;
}

export async function requireWorkersHeard({ db, config }: Uses<"config">, workload: Workload): Promise<void> {
  if (hearsLegacyWorkers(config) || !(await needsLegacyListener(db, workload))) return;
  throw new Refusal("PRECONDITION_FAILED", `${legacyListenProblem(workload.name)}. ${LEGACY_LISTEN_FIX}`);
}
