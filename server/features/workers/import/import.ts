import type { Uses } from "../../../core/fleet/services";
import { PRESETS } from "../../../core/workloads/presets";
import { getWorkload, listWorkloads } from "../../../core/workloads/workloads";
import { plural } from "../../../lib/text";
import { type Actor, appendEvent, exclusively } from "../../../store";
import type { VastClient } from "../../../vast/client";
import type { VastInstance } from "../../../vast/types";
import { type ExportFile, readExports } from "./exports";
import { importBadHosts, importBenchmarks } from "./hosts";
import { describeTally, newTally } from "./tally";
import { importWorkers } from "./workers";

export interface ImportRequest {
  files: ExportFile[];
  workload?: string;
  dryRun?: boolean;
}

async function listRentals(vast: VastClient): Promise<Map<number, VastInstance>> {
  const rentals = new Map<number, VastInstance>();
  for await (const page of vast.listPages()) for (const listing of page.instances) rentals.set(listing.id, listing);
  return rentals;
}

/** Carries over the Go manager's bad hosts, benchmarks and live workers, in one transaction. Safe to repeat. */
export async function importExports(services: Uses<"installationId" | "vast">, actor: Actor, request: ImportRequest) {
  const { badHosts, benchmarks, workers, skipped } = readExports(request.files);
  const chosen = request.workload === undefined ? undefined : await getWorkload(services.db, request.workload);
  const anyLive = workers.some((worker) => worker.state !== "killed");
  const rentals = anyLive ? await listRentals(services.vast) : new Map();
  const tally = newTally(request.dryRun ?? false, skipped);

  await exclusively(services, async (locked) => {
    const workloads = await listWorkloads(locked.db);
    const provers = workloads.filter((workload) => workload.unit === PRESETS.cuzk.workload.unit);
    // Bans go first: one that is newer than an instance would kill it.
    await importBadHosts(locked, actor, badHosts, tally);
    await importBenchmarks(locked, benchmarks, chosen ?? (provers.length === 1 ? provers[0] : undefined), tally);
    await importWorkers(locked, workers, { actor, rentals, workloads, chosen, tally });

    const { imported } = tally;
    if (tally.dryRun || !Object.values(imported).some(Boolean)) return;
    const parts = [
      plural(imported.badHosts, "bad host"),
      plural(imported.benchmarks, "benchmark"),
      plural(imported.workers, "worker"),
    ];
    await appendEvent(locked, actor, {
      type: "import",
      ...imported,
      reason: `From the Go manager: ${parts.join(", ")}`,
    });
  });
  tally.skipped.sort((a, b) => a.file.localeCompare(b.file) || a.entry - b.entry);
  return { ...tally, report: describeTally(tally) };
}
