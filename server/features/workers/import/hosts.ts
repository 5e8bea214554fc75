import { isNull } from "drizzle-orm";
import { activeBans, isLasting, saveBans } from "../../../core/market/bans";
import { rigKey } from "../../../core/market/host-results";
import { type Actor, actorName, type Store } from "../../../store";
import { findInstances, isLive } from "../../../store/instances";
import { type Ban, hostResults, type Workload } from "../../../store/schema";
import type { BadHostEntry, BenchmarkEntry } from "./exports";
import type { Tally } from "./tally";

/** Keeps a statement within PostgreSQL's limit on parameters. */
const ROWS_PER_INSERT = 1_000;

function batchesOf<Row>(rows: Row[]): Row[][] {
  const count = Math.ceil(rows.length / ROWS_PER_INSERT);
  return Array.from({ length: count }, (_, index) =>
    rows.slice(index * ROWS_PER_INSERT, (index + 1) * ROWS_PER_INSERT),
  );
}

const notAfter = (now: Date, date: Date | null) => (date && date < now ? date : now);

/**
 * Kills nothing. The monitor applies no ban to a rental that is taken over later, and on a machine that has an
 * instance now, the ban is the automatic kind, which only blocks new rentals.
 */
export async function importBadHosts({ db, clock }: Store, actor: Actor, entries: BadHostEntry[], tally: Tally) {
  const now = clock.now();
  const lasting = [...(await activeBans({ db, clock })).values()].filter(isLasting);
  const banned = new Set(lasting.map((ban) => ban.machineId));
  const occupied = new Set((await findInstances(db, isLive)).map((instance) => instance.machineId));

  const bans: Ban[] = [];
  for (const { machine_id: machineId, reason, added_at } of entries) {
    if (banned.has(machineId)) {
      tally.unchanged.badHosts++;
      continue;
    }
    banned.add(machineId);
    const automatic = occupied.has(machineId);
    if (automatic) tally.notes.push(`Machine ${machineId} is banned for new rentals; its instances here go on.`);
    if (!added_at) tally.notes.push(`The ban of machine ${machineId} has no readable added_at, so it is dated today.`);
    bans.push({
      machineId,
      reason: reason || "Banned in the Go manager",
      author: actorName(actor),
      automatic,
      createdAt: notAfter(now, added_at),
      expiresAt: null,
    });
  }
  tally.imported.badHosts = bans.length;
  if (tally.dryRun) return;
  for (const batch of batchesOf(bans)) await saveBans(db, batch);
}

type Result = typeof hostResults.$inferInsert;

export async function importBenchmarks(
  { db, clock }: Store,
  entries: BenchmarkEntry[],
  workload: Workload | undefined,
  tally: Tally,
) {
  const keyOf = (result: Result) => `${result.rate} ${rigKey(result)}`;
  const known = new Set((await db.select().from(hostResults).where(isNull(hostResults.instanceId))).map(keyOf));

  const results: Result[] = [];
  for (const entry of entries) {
    const result = {
      machineId: entry.machine_id,
      gpuName: entry.gpu_name,
      numGpus: entry.num_gpus,
      rate: entry.bench_rate,
      workload: workload?.name,
      at: notAfter(clock.now(), entry.measured_at),
    };
    if (known.has(keyOf(result))) tally.unchanged.benchmarks++;
    else results.push(result);
    known.add(keyOf(result));
  }
  tally.imported.benchmarks = results.length;
  if (results.length > 0) tally.notes.push(`The benchmarks count for ${workload?.name ?? "every workload"}.`);
  if (tally.dryRun) return;
  for (const batch of batchesOf(results)) await db.insert(hostResults).values(batch);
}
