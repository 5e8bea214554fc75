import { eq, type SQL } from "drizzle-orm";
import { takeOver } from "../../../core/fleet/adopt";
import { labelledBy } from "../../../core/fleet/labels";
import type { Uses } from "../../../core/fleet/services";
import { benchmarkGate, NO_GATE } from "../../../core/workloads/benchmark-gate";
import { isSameImage } from "../../../core/workloads/image";
import { listWorkloads } from "../../../core/workloads/workloads";
import { Refusal } from "../../../lib/errors";
import { rateLimit } from "../../../lib/rate-limit";
import { type Db, exclusively, WORKER } from "../../../store";
import { findInstance } from "../../../store/instances";
import { type Instance, instances, type Workload } from "../../../store/schema";
import type { VastInstance } from "../../../vast/types";
import { lookUpRental } from "../enrolment/look-up";

/** A fifth of what Vast allows, so that callers without credentials cannot hold up the monitor. */
const lookUps = rateLimit("registrations of instances that Vast has not listed yet", 6, 60);

export const notOpenToLegacy = () => new Refusal("NOT_FOUND", "No such instance may use these routes");

/** An instance that has shown its token can be spoken for only with that token. */
export async function findOpenInstance(db: Db, where: SQL): Promise<Instance | undefined> {
  const instance = await findInstance(db, where);
  if (instance?.tokenUsed) throw notOpenToLegacy();
  return instance;
}

/** Of several workloads with the rental's image, the one whose gate is lowest, since a wrong guess must not kill it. */
export function workloadWithImage(workloads: Workload[], { image, dphTotal, tokenHash }: VastInstance) {
  const gate = (workload: Workload) => benchmarkGate(workload, dphTotal) ?? NO_GATE;
  const candidates = workloads.filter((workload) => image !== null && isSameImage(workload.image, image));
  const enrolling = candidates.find((workload) => tokenHash !== null && workload.enrolmentTokenHash === tokenHash);
  return enrolling ?? candidates.sort((a, b) => gate(a) - gate(b))[0];
}

/** The instance that a `C.<id>` label names: one that is managed, or that Vast lists with a workload's image. */
export async function admitLegacyWorker(services: Uses<"installationId" | "vast">, vastId: number): Promise<Instance> {
  const isIt = eq(instances.vastId, vastId);
  const managed = await findOpenInstance(services.db, isIt);
  if (managed) return managed;

  const listing = await lookUpRental(services, vastId, lookUps);
  // A manager's label means that it has a row already, here or elsewhere.
  if (!listing || labelledBy(services.installationId, listing.label)) throw notOpenToLegacy();
  return exclusively(services, async (locked) => {
    const meanwhile = await findOpenInstance(locked.db, isIt);
    if (meanwhile) return meanwhile;
    const workload = workloadWithImage(await listWorkloads(locked.db), listing);
    if (!workload) throw notOpenToLegacy();
    return takeOver(locked, WORKER, listing, {
      workload,
      reason: `It called the legacy listener, and runs the image of ${workload.name}`,
      values: { origin: "legacy", state: "loading", minRate: benchmarkGate(workload, listing.dphTotal) },
    });
  });
}
