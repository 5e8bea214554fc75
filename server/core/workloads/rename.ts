import { eq, sql } from "drizzle-orm";
import {
  type Actor,
  appendEvent,
  clearKey,
  type Db,
  exclusively,
  raiseCondition,
  renameInScopes,
  type Store,
} from "../../store";
import { renameInstances } from "../../store/instances";
import { conditions, costs, events, hostResults, workloads } from "../../store/schema";
import { getWorkload, requireFreeName } from "./workloads";

/** Those that outlive a workload. */
async function moveRecords(db: Db, from: string, to: string): Promise<void> {
  await renameInstances(db, from, to);
  for (const table of [costs, hostResults])
    await db.update(table).set({ workload: to }).where(eq(table.workload, from));
  await db
    .update(events)
    .set({ data: sql`jsonb_set(${events.data}, '{workload}', to_jsonb(${to}::text))` })
    .where(sql`${events.data}->>'workload' = ${from}`);
}

/** Sets aside what a deleted workload left under the name, whose spending would count against the newcomer's budget. */
export async function claimName({ db, clock }: Store, name: string, except?: string): Promise<void> {
  await requireFreeName(db, name, except);
  await moveRecords(db, name, `${name.slice(0, 44)} before ${clock.now().toISOString().slice(0, 10)}`);
}

/** Everything that names the workload follows. Reasons that were written with the old name stay as they were. */
export function renameWorkload(store: Store, actor: Actor, name: string, to: string): Promise<void> {
  return exclusively(store, async (locked) => {
    const { db } = locked;
    const { name: from, version } = await getWorkload(db, name);
    if (from === to) return;
    await claimName(locked, to, from);

    // Tables with a foreign key follow by themselves.
    await db
      .update(workloads)
      .set({ name: to, version: version + 1 })
      .where(eq(workloads.name, from));
    // A condition's key holds the name, and whoever was told that it opened waits for that key to clear.
    for (const { key, kind, message, instanceId } of await db
      .select()
      .from(conditions)
      .where(eq(conditions.workload, from))) {
      await clearKey(locked, key, actor);
      await raiseCondition(locked, { kind, message, workload: to, instanceId: instanceId ?? undefined });
    }
    await moveRecords(db, from, to);
    await renameInScopes(db, from, to);

    const reason = `Workload ${from} is now named ${to}`;
    await appendEvent(locked, actor, { type: "workload", workload: to, action: "renamed", from, reason });
  });
}
