import { and, eq, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { isTaskLog, MANAGER_LOG } from "../../features/workers/logs/protocol";
import { discreetMessageOf, Refusal } from "../../lib/errors";
import { anyOf, type Db, type Owned, type Scope, type ScopeRule, withinScope } from "../../store";
import { batches, execs, instances, suggestions, tasks, workloads } from "../../store/schema";
import type { Person } from "./callers";

export function needsWholeFleet(what: string): Refusal {
  return new Refusal(
    "FORBIDDEN",
    `${what} needs a token for the whole fleet, and this one is limited to some workloads`,
  );
}

/** What a caller is told of a refusal. */
export function wordsFor({ scope }: Person, refusal: Refusal): string {
  return scope ? discreetMessageOf(refusal) : refusal.message;
}

type Numbered = Exclude<Owned, "workload" | "log">;
type Lookup = (db: Db, isOwn: (id: PgColumn, workload: PgColumn) => SQL | undefined) => Promise<{ id: number }[]>;

const LOOKUPS: Record<Numbered, Lookup> = {
  instance: (db, isOwn) =>
    db.select({ id: instances.id }).from(instances).where(isOwn(instances.id, instances.workload)),
  batch: (db, isOwn) => db.select({ id: batches.id }).from(batches).where(isOwn(batches.id, batches.workload)),
  suggestion: (db, isOwn) =>
    db.select({ id: suggestions.id }).from(suggestions).where(isOwn(suggestions.id, suggestions.workload)),
  task: (db, isOwn) =>
    db
      .select({ id: tasks.id })
      .from(tasks)
      .innerJoin(batches, eq(batches.id, tasks.batchId))
      .where(isOwn(tasks.id, batches.workload)),
  exec: (db, isOwn) =>
    db
      .select({ id: execs.id })
      .from(execs)
      .innerJoin(instances, eq(instances.id, execs.instanceId))
      .where(isOwn(execs.id, instances.workload)),
};

async function requireOwnIds(db: Db, scope: Scope, kind: Numbered, ids: number[]): Promise<void> {
  const rows = await LOOKUPS[kind](db, (id, workload) => and(sql`${id} = ${anyOf(ids)}`, withinScope(workload, scope)));
  const own = new Set(rows.map(({ id }) => id));
  const stranger = ids.find((id) => !own.has(id));
  if (stranger !== undefined)
    throw new Refusal("NOT_FOUND", `There is no ${kind === "exec" ? "command" : kind} ${stranger}`);
}

async function requireOwnWorkload(db: Db, scope: Scope, name: string): Promise<void> {
  const isOwn = and(sql`lower(${workloads.name}) = lower(${name})`, withinScope(workloads.name, scope));
  if ((await db.$count(workloads, isOwn)) === 0) throw new Refusal("NOT_FOUND", `There is no workload named "${name}"`);
}

async function requireOwnLog(db: Db, scope: Scope, id: number): Promise<void> {
  if (id === MANAGER_LOG) throw needsWholeFleet("The manager's log");
  return isTaskLog(id) ? requireOwnIds(db, scope, "task", [-id]) : requireOwnIds(db, scope, "instance", [id]);
}

/** Refuses whatever the parsed `input` names outside the scope, in the very words for what does not exist. */
export async function requireOwn(db: Db, scope: Scope, rule: ScopeRule, input: object): Promise<void> {
  if (scope === null) return;
  for (const [field, kind] of Object.entries(rule)) {
    const named: unknown = Reflect.get(input, field);
    if (named === undefined) continue;
    if (kind === "workload") await requireOwnWorkload(db, scope, String(named));
    else if (kind === "log") await requireOwnLog(db, scope, Number(named));
    else await requireOwnIds(db, scope, kind, [named].flat().map(Number));
  }
}
