import { and, eq, sql } from "drizzle-orm";
import { msBetween } from "../../lib/clock";
import { batched, batchedWrite } from "../db/batching";
import { anyOf, type Db, type Store } from "../db/database";
import { appendEvent, exclusively } from "../events/append";
import { type Instance, type Intended, instances, type Reported } from "../schema";
import { MONITOR } from "../shapes/events";
import { findInstances, hasId } from "./read";
import { setFromPatch, toPatch, unmoved, type Versioned, writerOf } from "./write";

// A heartbeat renews its own deadline.
const write = writerOf<Reported & Pick<Intended, "deadlineAt">>();

export const markTokenUsed = batchedWrite<{ id: number }>(
  instances,
  ({ json, locked }) => sql`
    update instances set token_used = true from jsonb_to_recordset(${json}) as used(place integer, id integer)
    where instances.id = ${locked} and instances.id = used.id
    returning place`,
);

export const saveRates = (
  db: Db,
  id: number,
  rates: Partial<Pick<Reported, "benchRate" | "measuredRate" | "degraded">>,
) => write(db, hasId(id), rates);

/** Returns false, having changed nothing, if the instance has moved on since it was read. */
export const saveFailure = async (db: Db, row: Versioned, failure: Instance["failure"]) =>
  (await write(db, unmoved(row), { failure })).length > 0;

/** What follows from the figures in a heartbeat. */
export type Measurement = Partial<
  Pick<
    Reported,
    | "output"
    | "measuredRate"
    | "rateSuspect"
    | "degraded"
    | "counted"
    | "finishedAt"
    | "usualGapMs"
    | "vitals"
    | "fetchTrend"
    | "scriptVersion"
  > & {
    /** How long its worker may now be silent, which then counts as its rhythm. */
    restMs: number;
  }
>;

const saveBeat = batchedWrite<Versioned & { patch: object }>(
  instances,
  ({ json, locked }, beats) => sql`
    update instances set ${setFromPatch(beats)}
    from jsonb_to_recordset(${json}) as beat(place integer, id integer, version integer, patch jsonb)
    where instances.id = ${locked} and instances.id = beat.id and instances.version = beat.version
    returning place`,
);

/** Returns false, having changed nothing, if the instance has moved on since it was read. */
export async function saveHeartbeat(
  store: Store,
  instance: Instance,
  { degraded, restMs, ...beat }: Measurement & { progress?: number; deadlineAt?: Date | null },
): Promise<boolean> {
  const { id, version, lastHeartbeatAt } = instance;
  const now = store.clock.now();
  const gapMs = lastHeartbeatAt && msBetween(lastHeartbeatAt, now);
  const patch = toPatch({
    ...beat,
    lastHeartbeatAt: now,
    heartbeatGapMs: restMs ? Math.max(restMs, gapMs ?? 0) : gapMs,
  });
  if (!(await saveBeat.together(store.db, { id, version, patch }))) return false;
  if (degraded !== undefined && degraded !== instance.degraded) await noteDegraded(store, instance, degraded, beat);
  return true;
}

/** Once, however many heartbeats notice it together. */
function noteDegraded(store: Store, instance: Instance, degraded: boolean, { measuredRate }: Measurement) {
  const figures = `${measuredRate}/h against a benchmark of ${instance.benchRate}/h`;
  const recovery = measuredRate === null ? "Its output is no longer reported" : `Its output recovered: ${figures}`;
  const reason = degraded ? `Its output fell: ${figures}` : recovery;
  return exclusively(store, async (locked) => {
    const changed = await write(locked.db, and(unmoved(instance), eq(instances.degraded, !degraded)), { degraded });
    if (changed.length > 0) await appendEvent(locked, MONITOR, { type: "note", instanceId: instance.id, reason });
  });
}

/** For workers that have just taken or ended tasks. `succeeded` has an entry for each that ended. No dashboard shows these columns. */
export async function saveTaskCounts({ db, clock }: Store, workers: { id: number; succeeded: boolean[] }[]) {
  const rows = workers.map(({ id, succeeded }) => ({
    id,
    ended: succeeded.length,
    good: succeeded.filter(Boolean).length,
  }));
  if (rows.length === 0) return;
  const now = sql`${clock.now().toISOString()}::timestamptz`;
  await db.execute(sql`
    update instances set tasks_succeeded = tasks_succeeded + good, last_task_at = ${now},
      task_succeeded_at = case when good > 0 then ${now} else task_succeeded_at end,
      tasks_failed_in_row = case when good > 0 then 0 else tasks_failed_in_row + ended end
    from jsonb_to_recordset(${JSON.stringify(rows)}::text::jsonb) as worker(id integer, ended integer, good integer)
    where instances.id = ${anyOf(rows.map(({ id }) => id))} and instances.id = worker.id`);
}

const byToken = batched(async (db, hashes: string[]) => {
  const found = await findInstances(db, sql`token_hash = any(string_to_array(${hashes.join()}, ','))`);
  const byHash = new Map(found.map((instance) => [instance.tokenHash, instance]));
  return hashes.map((hash) => byHash.get(hash));
});

/** The instance that a worker's token names, by the token's hash. Every report starts with this. */
export async function instanceOfToken(db: Db, hash: string): Promise<Instance | undefined> {
  const instance = await byToken(db, hash);
  if (instance && !instance.tokenUsed) await markTokenUsed.together(db, { id: instance.id });
  return instance;
}
