import { and, eq } from "drizzle-orm";
import { who } from "../../core/fleet/orders";
import { commonestRevision, isOutdated, REVISION_COLUMNS } from "../../core/fleet/outdated";
import { resumeWorkload } from "../../core/fleet/pause";
import { updateOf } from "../../core/fleet/trial";
import {
  endRollout,
  findRollout,
  isRollback,
  logRollout,
  setFallback,
  updateRollout,
} from "../../core/workloads/rollout-state";
import { switchRevision } from "../../core/workloads/save";
import { getWorkload } from "../../core/workloads/workloads";
import { changedNames } from "../../lib/compare";
import { Refusal } from "../../lib/errors";
import { plural } from "../../lib/text";
import { requireVersion } from "../../lib/versions";
import { type Actor, actorName, clearCondition, type Db, exclusively, only, type Store } from "../../store";
import { isLive, scanInstances } from "../../store/instances";
import { instances, type Rollout, rollouts } from "../../store/schema";
import { type RolloutOptions, USUAL_ROLLOUT } from "../../store/shapes/rollout-options";
import { isOpen, isUnderWay } from "../../store/shapes/rollouts";

type Options = Partial<RolloutOptions>;

export interface RolloutRequest extends Options {
  name: string;
  revision?: number;
  ifVersion?: number;
}

const inWords = ({ revision, workload }: Rollout) => `revision ${revision} of ${workload}`;

/** How many instances are outdated, and the revision that most of them run, once earlier trials are wound up. */
async function readOutdated(db: Db, workload: string) {
  const rows = await scanInstances(db, [...REVISION_COLUMNS, "trial"], and(eq(instances.workload, workload), isLive));
  const outdated = rows
    .filter(({ trial }) => trial?.role !== "replacement")
    .map((row) => ({ ...row, revision: updateOf(row)?.from ?? row.revision }))
    .filter(isOutdated);
  return { count: outdated.length, revision: commonestRevision(outdated) };
}

async function adjust(locked: Store, actor: Actor, rollout: Rollout, options: Options): Promise<void> {
  const changes = Object.fromEntries(changedNames<Options>(rollout, options).map((name) => [name, options[name]]));
  const isPaused = rollout.state === "paused";
  if (!isPaused && Object.keys(changes).length === 0) return;
  const { surge } = await updateRollout(locked.db, rollout, { ...changes, state: "running" });
  const reason = `The rollout of ${inWords(rollout)} goes on, ${surge} at a time`;
  await logRollout(locked, actor, rollout, isPaused ? "resumed" : "changed", reason);
}

/** Repeating it changes only the options of the rollout that is under way, and ends a pause. */
export function startRollout(store: Store, actor: Actor, request: RolloutRequest): Promise<void> {
  const { name: given, revision: wanted, ifVersion, ...options } = request;
  return exclusively(store, async (locked) => {
    const { db, clock } = locked;
    const stored = await getWorkload(db, given);
    const { name: workload } = stored;
    const revision = wanted ?? stored.revision;
    const switches = revision !== stored.revision;
    if (switches) requireVersion(`the workload ${workload}`, stored, ifVersion);
    const latest = await findRollout(db, workload);
    if (latest?.revision === revision && isUnderWay(latest.state)) return adjust(locked, actor, latest, options);

    await endRollout(locked, actor, workload, "cancelled", `A rollout of revision ${revision} takes its place`);
    if (switches) await switchRevision(locked, actor, stored, revision);
    // What paused it is most likely what is being taken back.
    if (revision < stored.revision) await resumeWorkload(locked, actor, workload, "it was rolled back");
    const outdated = await readOutdated(db, workload);
    await setFallback(db, workload, null);
    if (outdated.count === 0 && !switches) return;

    await db.delete(rollouts).where(eq(rollouts.workload, workload));
    const begun = { state: "running", startedAt: clock.now(), startedBy: actorName(actor) } as const;
    const values = {
      ...USUAL_ROLLOUT,
      ...options,
      ...begun,
      workload,
      revision,
      from: outdated.revision ?? stored.revision,
    };
    const rollout = only(await db.insert(rollouts).values(values).returning());
    if (!isRollback(rollout)) await setFallback(db, workload, rollout.from);
    const what = `${isRollback(rollout) ? "Rolling back to" : "Rolling out"} ${inWords(rollout)}`;
    await logRollout(
      locked,
      actor,
      rollout,
      "started",
      `${what}: ${plural(outdated.count, "outdated instance")}, ${rollout.surge} at a time`,
    );
  });
}

function withOpenRollout(store: Store, name: string, order: (locked: Store, rollout: Rollout) => Promise<void>) {
  return exclusively(store, async (locked) => {
    const workload = await getWorkload(locked.db, name);
    const rollout = await findRollout(locked.db, workload.name);
    if (!rollout || !isOpen(rollout.state)) throw new Refusal("CONFLICT", `${workload.name} has no rollout under way`);
    await order(locked, rollout);
  });
}

/** No further worker is begun on. Those on trial are seen through, or they would bill for nothing. */
export function pauseRollout(store: Store, actor: Actor, name: string): Promise<void> {
  return withOpenRollout(store, name, async (locked, rollout) => {
    if (rollout.state !== "running") return;
    await updateRollout(locked.db, rollout, { state: "paused", reason: null });
    await clearCondition(locked, { kind: "rollout_blocked", workload: rollout.workload }, actor);
    await logRollout(locked, actor, rollout, "paused", `The rollout of ${inWords(rollout)} is paused by ${who(actor)}`);
  });
}

/** One that has stopped starts over, with a new canary. */
export function resumeRollout(store: Store, actor: Actor, name: string): Promise<void> {
  return withOpenRollout(store, name, (locked, { surge, watchMinutes, allowSlower }) =>
    startRollout(locked, actor, { name, surge, watchMinutes, allowSlower }),
  );
}

export function cancelRollout(store: Store, actor: Actor, name: string): Promise<void> {
  return withOpenRollout(store, name, (locked, { workload }) =>
    endRollout(locked, actor, workload, "cancelled", `Ended by ${who(actor)}`),
  );
}

/** After a restore: each may have been cancelled or rolled back since the backup. Gives how many were running. */
export async function pauseAllRollouts(store: Store, actor: Actor): Promise<number> {
  const running = await store.db.select().from(rollouts).where(eq(rollouts.state, "running"));
  for (const { workload } of running) await pauseRollout(store, actor, workload);
  return running.length;
}
