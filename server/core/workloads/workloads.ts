import { and, asc, eq, sql } from "drizzle-orm";
import { Refusal } from "../../lib/errors";
import { plural } from "../../lib/text";
import {
  type Actor,
  appendEvent,
  clearCondition,
  type Db,
  exclusively,
  hasTasksLeft,
  renameInScopes,
  type Store,
} from "../../store";
import { isLive, type Terms } from "../../store/instances";
import { batches, instances, type Workload, workloads } from "../../store/schema";
import { NO_LIMITS } from "../../store/shapes/limits";
import { DEFAULT_DEADLINES, type Deadlines } from "../../store/shapes/states";
import { selfStopSeconds } from "./launch";
import { endRollout } from "./rollout-state";

export function listWorkloads(db: Db): Promise<Workload[]> {
  return db.select().from(workloads).orderBy(asc(workloads.name));
}

/** Names match in any case. Use the result's `name` from here on. */
export async function findWorkload(db: Db, name: string): Promise<Workload | undefined> {
  const [workload] = await db.select().from(workloads).where(sql`lower(${workloads.name}) = lower(${name})`);
  return workload;
}

export async function getWorkload(db: Db, name: string): Promise<Workload> {
  const workload = await findWorkload(db, name);
  if (!workload) throw new Refusal("NOT_FOUND", `There is no workload named "${name}"`);
  return workload;
}

export function deadlinesOf(workload: Workload | undefined): Deadlines {
  return { ...DEFAULT_DEADLINES, ...workload?.deadlines };
}

export function termsOf(workload: Workload | undefined): Terms {
  return {
    deadlines: deadlinesOf(workload),
    limits: workload?.limits ?? NO_LIMITS,
    selfStopSeconds: workload ? selfStopSeconds(workload) : null,
    wantedRevision: workload?.revision ?? null,
  };
}

/** `own` is the name of the workload that asks, which may change its case. */
export async function requireFreeName(db: Db, name: string, own?: string): Promise<void> {
  const holder = await findWorkload(db, name);
  if (holder && holder.name !== own)
    throw new Refusal("CONFLICT", `There is already a workload named "${holder.name}"`);
}

export function deleteWorkload(services: Store, actor: Actor, name: string): Promise<void> {
  return exclusively(services, async (locked) => {
    const workload = await getWorkload(locked.db, name);
    const live = await locked.db.$count(instances, and(eq(instances.workload, workload.name), isLive));
    if (live > 0) {
      throw new Refusal("CONFLICT", `${workload.name} still has ${plural(live, "live instance")}. Kill them first.`);
    }
    const [open] = await locked.db
      .select({ id: batches.id })
      .from(batches)
      .where(and(eq(batches.workload, workload.name), hasTasksLeft))
      .limit(1);
    if (open) throw new Refusal("CONFLICT", `${workload.name} still has tasks in batch ${open.id}. Cancel them first.`);
    await endRollout(locked, actor, workload.name, "cancelled", "The workload was deleted");
    await locked.db.delete(workloads).where(eq(workloads.name, workload.name));
    await renameInScopes(locked.db, workload.name, null);
    await clearCondition(locked, { kind: "workload_paused", workload: workload.name }, actor);
    const reason = `Workload ${workload.name} deleted`;
    await appendEvent(locked, actor, { type: "workload", workload: workload.name, action: "deleted", reason });
  });
}
