import { eq } from "drizzle-orm";
import { type Actor, appendEvent, clearCondition, exclusively, MONITOR, raiseCondition, type Store } from "../../store";
import { type Workload, workloads } from "../../store/schema";
import { getWorkload } from "../workloads/workloads";

/** So many machines failing alike point at the workload. */
export const MACHINES_THAT_CLEAR_HOSTS = 3;

export async function pause(
  locked: Store,
  { name, pausedAt }: Workload,
  pauseReason: string,
  pauseCause?: "no_work",
): Promise<void> {
  await locked.db
    .update(workloads)
    .set({ pausedAt: locked.clock.now(), pauseReason, pauseCause })
    .where(eq(workloads.name, name));
  const message = `Automatic rentals of ${name} are paused: ${pauseReason}`;
  if (!pausedAt)
    await appendEvent(locked, MONITOR, { type: "workload", workload: name, action: "paused", reason: message });
  await raiseCondition(locked, { kind: "workload_paused", workload: name, message });
}

export function resumeWorkload(store: Store, actor: Actor, name: string, why?: string): Promise<void> {
  return exclusively(store, async (locked) => {
    const { name: workload, pausedAt } = await getWorkload(locked.db, name);
    if (!pausedAt) return;
    await locked.db
      .update(workloads)
      .set({ pausedAt: null, pauseReason: null, pauseCause: null, resumedAt: locked.clock.now() })
      .where(eq(workloads.name, workload));
    const reason = `Automatic rentals of ${workload} resumed${why ? `: ${why}` : ""}`;
    await appendEvent(locked, actor, { type: "workload", workload, action: "resumed", reason });
    await clearCondition(locked, { kind: "workload_paused", workload }, actor);
  });
}
