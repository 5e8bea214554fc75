import { and, asc, eq, inArray, isNull, lte, max, notExists, or, sql } from "drizzle-orm";
import { Refusal } from "../../lib/errors";
import { type Actor, actorName, type Db, only, type Store } from "../../store";
import { isUnsent, mayBill, setRevision } from "../../store/instances";
import { instances, type Revision, revisions, rollouts, type Spec, type Workload } from "../../store/schema";
import { distance, specOf } from "./spec";

/** Older ones go, unless an instance or a rollout still names them. */
const REVISIONS_KEPT = 100;

/** Oldest first. */
export function listRevisions(db: Db, workload: string): Promise<Revision[]> {
  return db.select().from(revisions).where(eq(revisions.workload, workload)).orderBy(asc(revisions.revision));
}

export async function getRevision(db: Db, workload: string, revision: number): Promise<Revision> {
  const [found] = await db
    .select()
    .from(revisions)
    .where(and(eq(revisions.workload, workload), eq(revisions.revision, revision)));
  if (!found) throw new Refusal("NOT_FOUND", `${workload} has no revision ${revision}`);
  return found;
}

export const fieldsOf = ({ spec, envOrder, plainEnv, revision }: Revision) => ({
  ...spec,
  envOrder,
  plainEnv,
  revision,
});

/** The workload with what it ran at that revision. Null stands for the present one. */
export async function atRevision(db: Db, workload: Workload, revision: number | null): Promise<Workload> {
  if (revision === null || revision === workload.revision) return workload;
  return { ...workload, ...fieldsOf(await getRevision(db, workload.name, revision)) };
}

/** What is rented when nobody has asked for the newest revision. */
export const asTrusted = (db: Db, workload: Workload) => atRevision(db, workload, workload.fallbackRevision);

export async function nextRevision(db: Db, workload: string): Promise<number> {
  const newest = db
    .select({ newest: max(revisions.revision) })
    .from(revisions)
    .where(eq(revisions.workload, workload));
  return (only(await newest).newest ?? 0) + 1;
}

export async function recordRevision({ db, clock }: Store, actor: Actor, saved: Workload, parent: number | null) {
  const { name: workload, revision, envOrder, plainEnv } = saved;
  const made = { at: clock.now(), actor: actorName(actor) };
  await db.insert(revisions).values({ workload, revision, parent, ...made, spec: specOf(saved), envOrder, plainEnv });

  const isRun = or(
    eq(instances.revision, revisions.revision),
    sql`(${instances.trial}->>'from')::integer = ${revisions.revision}`,
  );
  const running = db
    .select({ id: instances.id })
    .from(instances)
    .where(and(eq(instances.workload, workload), mayBill, isRun));
  const leftBehind = db
    .select({ id: rollouts.id })
    .from(rollouts)
    .where(and(eq(rollouts.workload, workload), eq(rollouts.from, revisions.revision)));
  const isOld = and(eq(revisions.workload, workload), lte(revisions.revision, revision - REVISIONS_KEPT));
  await db.delete(revisions).where(and(isOld, notExists(running), notExists(leftBehind)));
}

/** A variable that has been made a secret was one all along. */
export async function hideInRevisions(db: Db, { name, env, plainEnv }: Workload): Promise<void> {
  const secrets = `{${Object.keys(env)
    .filter((variable) => !plainEnv.includes(variable))
    .map((variable) => `"${variable}"`)}}`;
  await db
    .update(revisions)
    .set({ plainEnv: sql`${revisions.plainEnv} - ${secrets}::text::text[]` })
    .where(and(eq(revisions.workload, name), sql`jsonb_exists_any(${revisions.plainEnv}, ${secrets}::text::text[])`));
}

/** Moves to the workload's revision the instances for which it makes no difference, and deploys that are not sent yet. */
export async function carryInstancesOver(db: Db, workload: Workload): Promise<void> {
  const all = await listRevisions(db, workload.name);
  const onOne = (fits: (spec: Spec) => boolean) =>
    inArray(
      instances.revision,
      all.flatMap(({ revision, spec }) => (fits(spec) ? revision : [])),
    );
  const onOneAt = (gap: ReturnType<typeof distance>) => onOne((spec) => distance(spec, workload) === gap);
  // A start-up script of one's own uses no commands, unless it runs the worker script.
  const usesScript = workload.onstart === null || Object.values(workload.commands).some((text) => text.trim());
  const hasNoJob = usesScript ? undefined : and(onOneAt("job"), isNull(instances.scriptVersion));
  // A deploy was quoted for its disk.
  const hasSameDisk = onOne((spec) => spec.diskGb === workload.diskGb);
  const isUnaffected = or(onOneAt(null), hasNoJob, and(isUnsent, hasSameDisk));
  await setRevision(
    db,
    and(eq(instances.workload, workload.name), isNull(instances.trial), isUnaffected),
    workload.revision,
  );
}

/** The newest revision, in the line that leads to the trusted one, that this one's container can run. */
export async function revisionAtStart(db: Db, workload: Workload, own: number): Promise<number> {
  if (own === workload.revision) return own;
  const byNumber = new Map((await listRevisions(db, workload.name)).map((each) => [each.revision, each]));
  const running = byNumber.get(own);
  let next = byNumber.get(workload.fallbackRevision ?? workload.revision);
  while (running && next && distance(running.spec, next.spec) === "container") next = byNumber.get(next.parent ?? 0);
  return next?.revision ?? own;
}
