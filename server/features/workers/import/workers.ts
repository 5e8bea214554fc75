import { and, eq, ne, or, sql } from "drizzle-orm";
import { joinWorkload, takeOver } from "../../../core/fleet/adopt";
import { labelledBy } from "../../../core/fleet/labels";
import { who } from "../../../core/fleet/orders";
import type { Uses } from "../../../core/fleet/services";
import { banOf } from "../../../core/market/bans";
import { benchmarkGate, NO_GATE } from "../../../core/workloads/benchmark-gate";
import { plural } from "../../../lib/text";
import { type Actor, appendEvent, type Store } from "../../../store";
import { findInstance, identify, saveRates } from "../../../store/instances";
import { type Instance, instances, type Workload } from "../../../store/schema";
import { isDown, type VastInstance } from "../../../vast/types";
import { vastIdIn } from "../enrolment/look-up";
import { workloadWithImage } from "../legacy/admit";
import type { WorkerEntry } from "./exports";
import type { Tally } from "./tally";

export interface WorkerImport {
  actor: Actor;
  /** The account's rentals, by id. */
  rentals: Map<number, VastInstance>;
  workloads: Workload[];
  /** Given by the operator. Otherwise a rental's image decides. */
  chosen: Workload | undefined;
  tally: Tally;
}

export async function importWorkers(
  locked: Uses<"installationId">,
  entries: WorkerEntry[],
  job: WorkerImport,
): Promise<void> {
  const { tally } = job;
  const live = entries.filter((worker) => worker.state !== "killed");
  const taken = new Set<string>();
  for (const worker of live) {
    const marks = [`label ${vastIdIn(worker.label)}`, `uuid ${worker.uuid}`, `runner id ${worker.runner_id}`];
    const repeated = marks.find((mark) => taken.has(mark));
    const outcome = repeated ? { skip: `an earlier worker has the ${repeated}` } : await importOne(locked, worker, job);
    if (typeof outcome === "string") {
      tally[outcome].workers++;
      for (const mark of marks) taken.add(mark);
    } else {
      tally.skipped.push({ file: worker.file, entry: worker.entry, reason: `${worker.label}: ${outcome.skip}` });
    }
  }

  const killed = entries.length - live.length;
  if (killed > 0) tally.notes.push(`Skipped ${plural(killed, "killed worker")}; their runner ids stay reserved.`);
  const highest = entries.reduce((most, worker) => Math.max(most, worker.runner_id), 0);
  if (tally.dryRun || highest === 0) return;
  await locked.db.execute(sql`select setval('runner_ids', ${highest}) from runner_ids where last_value <= ${highest}`);
}

type Outcome = "imported" | "unchanged" | { skip: string };

async function importOne(locked: Uses<"installationId">, worker: WorkerEntry, job: WorkerImport): Promise<Outcome> {
  const { uuid, runner_id: runnerId } = worker;
  const vastId = vastIdIn(worker.label);
  if (vastId === null) return { skip: "its label is not C.<Vast id>" };
  const managed = await findInstance(locked.db, eq(instances.vastId, vastId));
  if (managed?.uuid === uuid) return "unchanged";
  const listing = job.rentals.get(vastId);
  if (!listing) return { skip: "Vast does not list it on this account" };

  const sameIds = or(eq(instances.uuid, uuid), eq(instances.runnerId, runnerId));
  const rival = await findInstance(locked.db, and(sameIds, managed && ne(instances.id, managed.id)));
  if (rival) {
    return { skip: `instance ${rival.id} here has its ${rival.uuid === uuid ? "uuid" : `runner id, ${runnerId}`}` };
  }
  const workload = job.chosen ?? workloadWithImage(job.workloads, listing);
  if (managed) return nameAdopted(locked, managed, worker, workload, job);
  if (labelledBy(locked.installationId, listing.label)) return { skip: "a vast-manager rented it" };
  if (!workload) return { skip: `no workload has its image, ${listing.image}. Save one, or name one with --workload` };

  if (await banOf(locked, listing.machineId)) {
    job.tally.notes.push(`${worker.label} is on machine ${listing.machineId}, which is banned. It goes on working.`);
  }
  if (job.tally.dryRun) return "imported";
  const benchRate = worker.bench_rate ?? null;
  const hasPassed = worker.state === "bench_done" || worker.state === "running";
  // It keeps the gate that it passed, which ours might exceed.
  const passedGate = benchRate === null ? null : Math.min(worker.min_rate ?? NO_GATE, benchRate);
  await takeOver(locked, job.actor, listing, {
    workload,
    reason: `Imported from the Go manager by ${who(job.actor)}`,
    values: {
      origin: "legacy",
      // In any other state, one that is down would be killed for it.
      state: isDown(listing.status) ? "stopped" : worker.state,
      uuid,
      runnerId,
      benchRate,
      minRate: hasPassed ? passedGate : benchmarkGate(workload, listing.dphTotal),
      provenAt: worker.state === "running" ? locked.clock.now() : null,
    },
  });
  return "imported";
}

/** One that was adopted before the import still needs the ids that its worker calls with. */
async function nameAdopted(
  locked: Store,
  instance: Instance,
  worker: WorkerEntry,
  workload: Workload | undefined,
  { actor, tally }: WorkerImport,
): Promise<Outcome> {
  const { id, origin, state } = instance;
  if (origin !== "adopted" || state === "killed" || instance.runnerId !== null) {
    return { skip: `it is instance ${id} here (${state}), with other ids` };
  }
  if (tally.dryRun) return "imported";
  const ids = { uuid: worker.uuid, runnerId: worker.runner_id };
  await identify(locked.db, id, ids);
  if (workload && instance.workload === null) await joinWorkload(locked.db, id, workload);
  if (worker.bench_rate !== undefined) await saveRates(locked.db, id, { benchRate: worker.bench_rate });
  const reason = `Imported from the Go manager as runner ${worker.runner_id}`;
  await appendEvent(locked, actor, { type: "note", instanceId: id, reason });
  return "imported";
}
