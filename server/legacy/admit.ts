import { eq, type SQL } from "drizzle-orm";
import type { Db } from "../db/database";
import { type Instance, instances, type Workload } from "../db/schema";
import { lookUpRental } from "../enrolment/look-up";
import { Refusal } from "../errors";
import { exclusively } from "../events/append";
import { WORKER } from "../events/types";
import { takeOver } from "../fleet/adopt";
import { benchmarkGate } from "../fleet/benchmark-gate";
import { findInstance } from "../fleet/instances";
import { labelledBy } from "../fleet/labels";
import { rateLimit } from "../http/rate-limit";
import type { Services } from "../services";
import type { VastInstance } from "../vast/types";
import { isSameImage } from "../workloads/image";
import { listWorkloads } from "../workloads/workloads";

/** A fifth of what Vast allows, so that callers without credentials cannot hold up the monitor. */
const lookUps = rateLimit("registrations of instances that Vast has not listed yet", 6, 60);

export const noSuchInstance = () => new Refusal("NOT_FOUND", "No such instance may use these routes");

/** An instance that has shown its token can be spoken for only with that token. */
export async function findOpenInstance(db: Db, where: SQL): Promise<Instance | undefined> {
  const instance = await findInstance(db, where);
  if (instance?.tokenUsed) throw noSuchInstance();
  return instance;
}

/** Of several workloads with the rental's image, the one whose gate is lowest, since a wrong guess must not kill it. */
export function workloadWithImage(workloads: Workload[], { image, dphTotal, tokenHash }: VastInstance) {
  const gate = (workload: Workload) => benchmarkGate(workload, dphTotal ?? 0) ?? 0;
  const candidates = workloads.filter((workload) => image !== null && isSameImage(workload.image, image));
  const enrolling = candidates.find((workload) => tokenHash !== null && workload.enrolmentTokenHash === tokenHash);
  return enrolling ?? candidates.sort((a, b) => gate(a) - gate(b))[0];
}

/** The instance that a `C.<id>` label names: one that is managed, or that Vast lists with a workload's image. */
export async function admitLegacyWorker(services: Services, vastId: number): Promise<Instance> {
  const isIt = eq(instances.vastId, vastId);
  const managed = await findOpenInstance(services.db, isIt);
  if (managed) return managed;

  const listing = await lookUpRental(services, vastId, lookUps);
  // A manager's label means that it has a row already, here or elsewhere.
  if (!listing || labelledBy(services.installationId, listing.label)) throw noSuchInstance();
  return exclusively(services, async (locked) => {
    const meanwhile = await findOpenInstance(locked.db, isIt);
    if (meanwhile) return meanwhile;
    const workload = workloadWithImage(await listWorkloads(locked.db), listing);
    if (!workload) throw noSuchInstance();
    return takeOver(locked, WORKER, listing, {
      workload,
      reason: `It called the legacy listener, and runs the image of ${workload.name}`,
      values: { origin: "legacy", state: "loading", minRate: benchmarkGate(workload, listing.dphTotal ?? 0) },
    });
  });
}
