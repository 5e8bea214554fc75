import { eq } from "drizzle-orm";
import { readAccountRefusal } from "../../../core/fleet/account-refusal";
import { addressUntried, rentalsLeftToTryAddress } from "../../../core/fleet/address";
import { billedDph } from "../../../core/fleet/billing";
import { PRICE_TOLERANCE } from "../../../core/fleet/money-gate";
import type { Uses } from "../../../core/fleet/services";
import { findWorkload } from "../../../core/workloads/workloads";
import { Refusal } from "../../../lib/errors";
import { plural } from "../../../lib/text";
import type { Store } from "../../../store";
import { type Instance, instances, type Workload } from "../../../store/schema";
import { isActive, isBooting, isDependable, meets, remainingWithout, takesNoTask, totalRate } from "./capacity";
import { rentingGoal } from "./plan";
import { MAX_BOOTING_FOR_SWAPS } from "./plan-swaps";
import { MAX_TRIALS } from "./shortlist";
import { readSituation, roomOf, type Situation } from "./situation";
import { dollarsPerHour, ratePerHour } from "./words";

const refuse = (message: string) => new Refusal("PRECONDITION_FAILED", message);

async function situationForAction(locked: Store, workload: Workload): Promise<Situation> {
  const situation = await readSituation(locked, workload);
  if (situation.policy.mode === "off") throw refuse(`The autopilot is off for ${workload.name}.`);
  return situation;
}

/**
 * Throws a Refusal if the scaler or the agent may not take this instance out of service. It runs in the transaction
 * that removes it, so removals made at the same moment cannot each count on the others' workers.
 */
export async function guardRemoval(locked: Store, instance: Instance): Promise<void> {
  const workload = await findWorkload(locked.db, instance.workload ?? "");
  if (!workload) throw refuse(`Instance ${instance.id} has no workload, so only an operator can remove it.`);
  const { workers, need, demand, backlog, removalsBlocked } = await situationForAction(locked, workload);
  if (removalsBlocked) throw refuse(`${removalsBlocked}, so nothing is removed.`);

  const worker = workers.find(({ id }) => id === instance.id);
  if (!worker || !isActive(worker) || takesNoTask(worker)) return;
  if (worker.hasTask) throw refuse(`Instance ${instance.id} is in the middle of a task.`);
  const rest = remainingWithout(workers, worker);
  if (meets(rest, need)) return;
  const shortfall =
    rest.length < need.instances
      ? `the fleet would fall below ${backlog ? "the" : "its minimum of"} ${plural(need.instances, "worker")}${backlog ? " that it needs" : ""}`
      : `capacity would be ${ratePerHour(totalRate(rest))}, below the target of ${ratePerHour(need.rate)}`;
  const queue = demand.queued ? `, with ${plural(demand.queued, "task")} queued` : "";
  throw refuse(`Without instance ${instance.id}, ${shortfall}${queue}.`);
}

export interface Addition {
  dph: number;
  /** The dear worker that it is to replace. */
  replaces?: number;
  /** The stopped instance that is being started. */
  starts?: Instance;
  hardware: { machineId: number; gpuName: string; numGpus: number } | null;
}

/**
 * Throws a Refusal unless the workload still needs another worker. It runs in the transaction that saves the rental,
 * which is what keeps the scaler, the agent and an approval from each filling the same gap.
 */
export async function guardAddition(locked: Uses<"config">, workload: Workload, addition: Addition): Promise<void> {
  const situation = await situationForAction(locked, workload);
  const { workers, estimator, rentalsBlocked } = situation;
  if (rentalsBlocked) throw refuse(rentalsBlocked);
  const dependable = workers.filter(isDependable);
  const { goal } = rentingGoal(situation);
  if (addition.replaces === undefined) {
    if (meets(dependable, goal)) {
      const covered = `running and booting workers make ${ratePerHour(totalRate(dependable))}, and ${ratePerHour(goal.rate)} is wanted`;
      throw refuse(`No further worker is needed: ${situation.backlog?.why ?? `${covered}.`}`);
    }
  } else if (
    goal.rate === 0 ||
    !dependable.some(({ id }) => id === addition.replaces) ||
    workers.filter(isBooting).length >= MAX_BOOTING_FOR_SWAPS
  ) {
    throw refuse(`The swap for instance ${addition.replaces} is no longer called for.`);
  }

  if ((await readAccountRefusal(locked)) && (await locked.db.$count(instances, eq(instances.state, "requested"))) > 0) {
    throw refuse("Vast refused the last rental, so one is tried before any other.");
  }
  if (addition.hardware && situation.busyMachines.has(addition.hardware.machineId)) {
    const { machineId } = addition.hardware;
    throw new Refusal("CONFLICT", `Another rental is starting on machine ${machineId}, and may take the same GPUs.`);
  }
  if (!addition.starts && (await rentalsLeftToTryAddress(locked, workload)) < 1)
    throw refuse(addressUntried(locked.config, workload));
  const isTrial =
    addition.hardware !== null &&
    dependable.length >= goal.instances &&
    estimator.expectedRate(addition.hardware).rate === null;
  if (isTrial && workers.filter((worker) => isActive(worker) && worker.rateSource === "guess").length >= MAX_TRIALS) {
    throw refuse(`${MAX_TRIALS} trial rentals have yet to report a rate.`);
  }
  const room = roomOf(situation);
  if (!addition.starts && room.instances < 1) throw refuse(`${workload.name} is at its limit on instances.`);
  if (addition.dph - (addition.starts ? billedDph(addition.starts) : 0) > room.dph + PRICE_TOLERANCE) {
    throw refuse(`The spending limit of ${workload.name} leaves ${dollarsPerHour(Math.max(0, room.dph))}.`);
  }
}
