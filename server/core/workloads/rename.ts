import { eq, sql } from "drizzle-orm";
import { type Actor, appendEvent, clearKey, exclusively, raiseCondition, type Store } from "../../store";
import { renameInstances } from "../../store/instances";
import { conditions, costs, events, hostResults, workloads } from "../../store/schema";
import { getWorkload, requireFreeName } from "./workloads";

/** Everything that names the workload follows. Reasons that were written with the old name stay as they were. */
export function renameWorkload(store: Store, actor: Actor, name: string, to: string): Promise<void> {
  return exclusively(store, async (locked) => {
    const { db } = locked;
    const { name: from, version } = await getWorkload(db, name);
    if (from === to) return;
    await requireFreeName(db, to, from);

    // Tables with a foreign key follow by themselves.
    await db
      .update(workloads)
      .set({ name: to, version: version + 1 })
      .where(eq(workloads.name, from));
    await renameInstances(db, from, to);
    for (const table of [costs, hostResults])
      await db.update(table).set({ workload: to }).where(eq(table.workload, from));
    // A condition's key holds the name, and whoever was told that it opened waits for that key to clear.
    for (const { key, kind, message, instanceId } of await db
      .select()
      .from(conditions)
      .where(eq(conditions.workload, from))) {
      await clearKey(locked, key, actor);
      await raiseCondition(locked, { kind, message, workload: to, instanceId: instanceId ?? undefined });
    }
    await db
      .update(events)
      .set({ data: sql`jsonb_set(${events.data}, '{workload}', to_jsonb(${to}::text))` })
      .where(sql`${events.data}->>'workload' = ${from}`);

    const reason = `Workload ${from} is now named ${to}`;
    await appendEvent(locked, actor, { type: "workload", workload: to, action: "renamed", from, reason });
  });
}
