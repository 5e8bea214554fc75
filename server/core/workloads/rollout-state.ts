import { eq } from "drizzle-orm";
import { inSentences } from "../../lib/text";
import {
  type Actor,
  appendEvent,
  clearCondition,
  type Db,
  type NewEvent,
  raiseCondition,
  type Store,
} from "../../store";
import { type Rollout, rollouts, workloads } from "../../store/schema";
import { isOpen } from "../../store/shapes/rollouts";

export async function findRollout(db: Db, workload: string): Promise<Rollout | undefined> {
  const [rollout] = await db.select().from(rollouts).where(eq(rollouts.workload, workload));
  return rollout;
}

export async function updateRollout(db: Db, rollout: Rollout, changes: Partial<Rollout>): Promise<Rollout> {
  await db.update(rollouts).set(changes).where(eq(rollouts.id, rollout.id));
  return { ...rollout, ...changes };
}

export async function setFallback(db: Db, workload: string, fallbackRevision: number | null): Promise<void> {
  await db.update(workloads).set({ fallbackRevision }).where(eq(workloads.name, workload));
}

/** It returns to a revision that has run before, so what it leaves is nothing to fall back on or to compare with. */
export const isRollback = ({ revision, from }: Pick<Rollout, "revision" | "from">) => revision < from;

export function logRollout(
  locked: Store,
  actor: Actor,
  { workload, revision }: Rollout,
  action: Extract<NewEvent, { type: "rollout" }>["action"],
  reason: string,
): Promise<void> {
  return appendEvent(locked, actor, { type: "rollout", workload, revision, action, reason });
}

const ENDINGS = { stopped: "has stopped", done: "is done", cancelled: "is cancelled" };

/** Does nothing unless one is open. The workers that it has on trial are wound up by the rollouts' job. */
export async function endRollout(
  locked: Store,
  actor: Actor,
  workload: string,
  state: keyof typeof ENDINGS,
  reason: string,
): Promise<void> {
  const rollout = await findRollout(locked.db, workload);
  if (!rollout || !isOpen(rollout.state)) return;
  await updateRollout(locked.db, rollout, { state, reason, endedAt: locked.clock.now() });
  // Calling it off is no word in favour of its revision.
  if (state !== "cancelled")
    await setFallback(locked.db, workload, state === "stopped" && !isRollback(rollout) ? rollout.from : null);
  const message = inSentences(`The rollout of revision ${rollout.revision} of ${workload} ${ENDINGS[state]}`, reason);
  await logRollout(locked, actor, rollout, state, message);
  await clearCondition(locked, { kind: "rollout_blocked", workload }, actor);
  if (state === "stopped") await raiseCondition(locked, { kind: "rollout_stopped", workload, message });
  else await clearCondition(locked, { kind: "rollout_stopped", workload }, actor);
}
