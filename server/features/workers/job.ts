import { withInstance } from "../../core/fleet/orders";
import type { Uses } from "../../core/fleet/services";
import { updateOf } from "../../core/fleet/trial";
import { selfStopSeconds } from "../../core/workloads/launch";
import { atRevision, revisionAtStart } from "../../core/workloads/revisions";
import { findWorkload } from "../../core/workloads/workloads";
import { appendEvent, type Store, WORKER } from "../../store";
import { getInstance, hasId, saveRates, setRevision, setSelfStop } from "../../store/instances";
import type { Instance, Workload } from "../../store/schema";
import { isLinked } from "../../store/shapes/link";
import { jobFile } from "./job-file";

async function revisionDue({ db }: Store, instance: Instance, workload: Workload): Promise<number | null> {
  const { revision, trial } = instance;
  if (revision === null || trial) return updateOf(instance)?.to ?? revision;
  return revisionAtStart(db, workload, revision);
}

function takeRevision(store: Store, id: number): Promise<Instance> {
  return withInstance(store, id, async (locked, instance) => {
    const workload = await findWorkload(locked.db, instance.workload ?? "");
    const revision = workload && (await revisionDue(locked, instance, workload));
    if (!revision || revision === instance.revision) return instance;
    await setRevision(locked.db, hasId(id), revision);
    const update = updateOf(instance);
    if (update) {
      const benchRate = update.remeasure && !update.undoing ? null : update.before.benchRate;
      await saveRates(locked.db, id, { benchRate, measuredRate: null, degraded: false });
    }
    await appendEvent(locked, WORKER, { type: "note", instanceId: id, reason: `It now runs revision ${revision}` });
    return getInstance(locked.db, id);
  });
}

/** The job of a worker that is starting. This is the moment at which new commands reach it. */
export async function jobFor(services: Uses<"config">, asking: Instance): Promise<string> {
  const { db, config } = services;
  // A killed instance's host has no more need of the workload's commands.
  const workload = asking.state === "killed" ? undefined : await findWorkload(db, asking.workload ?? "");
  if (!workload) return jobFile(asking, undefined, config.vast.url);
  const isDue = (await revisionDue(services, asking, workload)) !== asking.revision;
  const instance = isDue ? await takeRevision(services, asking.id) : asking;
  const seconds = selfStopSeconds(workload, instance.managerUrl);
  if (isLinked(instance) && seconds !== instance.selfStopSeconds) await setSelfStop(db, instance.id, seconds);
  return jobFile(instance, await atRevision(db, workload, instance.revision), config.vast.url);
}
