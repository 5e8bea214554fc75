import { and, asc, desc, eq, gt, inArray, isNotNull, isNull, or } from "drizzle-orm";
import { batched, type Db, type Scope, type Store, withinScope } from "../../store";
import { type HostResult, hostResults, type Instance } from "../../store/schema";

/** A worker's numbers can be lies. A rate this many times that of most like hardware is not believed. */
const SUSPECT_FACTOR = 3;
const FEWEST_PEERS = 2;
const RESULTS_COMPARED = 50;

interface Rig {
  machineId: number;
  gpuName: string;
  numGpus: number;
}

export const rigKey = (rig: Rig) => `${rig.machineId}/${rig.numGpus}/${rig.gpuName}`;

/** Rates of different workloads are in different units, so they are never mixed. */
const appliesTo = (workload: string | null | undefined) =>
  workload ? or(eq(hostResults.workload, workload), isNull(hostResults.workload)) : undefined;
const believableRate = and(isNotNull(hostResults.rate), eq(hostResults.suspect, false));

/** The latest believable benchmark of each rig, by `rigKey`. */
export async function knownRates(db: Db, rigs: Rig[], workload?: string): Promise<Map<string, number | null>> {
  const machineIds = [...new Set(rigs.map((rig) => rig.machineId))];
  const results = await db
    .select()
    .from(hostResults)
    .where(and(inArray(hostResults.machineId, machineIds), believableRate, appliesTo(workload)))
    .orderBy(asc(hostResults.at), asc(hostResults.id));
  return new Map(results.map((result) => [rigKey(result), result.rate]));
}

/** Newest first. */
export function listHostResults(
  db: Db,
  filter: { workload?: string; machineId?: number; scope?: Scope; limit: number },
): Promise<HostResult[]> {
  const onMachine = filter.machineId === undefined ? undefined : eq(hostResults.machineId, filter.machineId);
  return db
    .select()
    .from(hostResults)
    .where(and(appliesTo(filter.workload), onMachine, withinScope(hostResults.workload, filter.scope)))
    .orderBy(desc(hostResults.id))
    .limit(filter.limit);
}

function rigOf({ machineId, gpuName, numGpus }: Instance): Rig | null {
  return machineId === null || gpuName === null || numGpus === null ? null : { machineId, gpuName, numGpus };
}

type Kind = Pick<Rig, "gpuName" | "numGpus"> & { workload: string | null };

function latestPasses(db: Db, { gpuName, numGpus, workload }: Kind) {
  const likeHardware = and(eq(hostResults.gpuName, gpuName), eq(hostResults.numGpus, numGpus));
  // Suspect rates count as well: otherwise two slow machines would discredit every honest one after them.
  const passed = and(gt(hostResults.rate, 0), isNull(hostResults.failure));
  return db
    .select({ machineId: hostResults.machineId, rate: hostResults.rate })
    .from(hostResults)
    .where(and(likeHardware, passed, appliesTo(workload)))
    .orderBy(desc(hostResults.id))
    .limit(RESULTS_COMPARED);
}

/** Benchmarks of one kind that arrive together share a query. */
const passesOf = batched(async (db, kinds: Kind[]) => {
  const keyOf = ({ gpuName, numGpus, workload }: Kind) => JSON.stringify([gpuName, numGpus, workload]);
  const found = new Map<string, Awaited<ReturnType<typeof latestPasses>>>();
  for (const kind of kinds) if (!found.has(keyOf(kind))) found.set(keyOf(kind), await latestPasses(db, kind));
  return kinds.map((kind) => found.get(keyOf(kind)) ?? []);
});

export async function isSuspectRate(db: Db, instance: Instance, rate: number): Promise<boolean> {
  const rig = rigOf(instance);
  if (!rig) return false;
  const passes = await passesOf(db, { ...rig, workload: instance.workload });
  const peers = passes.filter((result) => result.machineId !== rig.machineId);
  const latestOfEach = [...new Map(peers.reverse().map((result) => [result.machineId, result.rate])).values()];
  const farBelow = latestOfEach.filter((peerRate) => peerRate !== null && rate > SUSPECT_FACTOR * peerRate).length;
  return farBelow >= Math.max(FEWEST_PEERS, latestOfEach.length / 2);
}

export type Outcome = Partial<Pick<HostResult, "rate" | "failure" | "suspect" | "inetDown">>;

/** Nothing is recorded if the instance's machine is unknown. */
export async function recordHostResult({ db, clock }: Store, instance: Instance, outcome: Outcome): Promise<void> {
  const rig = rigOf(instance);
  const { id: instanceId, workload, revision } = instance;
  if (rig) await db.insert(hostResults).values({ ...rig, ...outcome, workload, revision, instanceId, at: clock.now() });
}

/** For failures that turned out to be the workload's fault. Measured rates stay. */
export async function forgiveFailures(db: Db, failed: Pick<Instance, "id">[]): Promise<void> {
  const ids = failed.map(({ id }) => id);
  const theirs = inArray(hostResults.instanceId, ids);
  await db.delete(hostResults).where(and(theirs, isNull(hostResults.rate)));
  await db.update(hostResults).set({ failure: null }).where(theirs);
}
