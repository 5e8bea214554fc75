import { eq } from "drizzle-orm";
import { changedNames } from "../../lib/compare";
import { Refusal } from "../../lib/errors";
import type { Redactor } from "../../lib/redact";
import { requireVersion } from "../../lib/versions";
import { type Actor, appendEvent, type Db, exclusively, only, type Store } from "../../store";
import { setTerms } from "../../store/instances";
import { type RegistryLogin, type Workload, workloads } from "../../store/schema";
import { NO_LIMITS } from "../../store/shapes/limits";
import { resolveEnv } from "./env";
import { registryOf } from "./image";
import { queryOf } from "./query";
import { claimName } from "./rename";
import { carryInstancesOver, fieldsOf, getRevision, hideInRevisions, nextRevision, recordRevision } from "./revisions";
import { endRollout } from "./rollout-state";
import { onstartProblem, type WorkloadInput } from "./schema";
import { secretsOf } from "./secrets";
import { changedFields } from "./spec";
import { findWorkload, getWorkload, termsOf } from "./workloads";

const MAX_WORKLOADS = 200;

export async function saveWorkload(
  services: Store & { redact: Redactor },
  actor: Actor,
  input: WorkloadInput,
): Promise<Workload> {
  const { ifVersion, version, setEnv: _set, unsetEnv: _unset, ...fields } = input;
  if (input.filter !== undefined) queryOf(input.filter);
  return exclusively(services, async (locked) => {
    const stored = await findWorkload(locked.db, input.name);
    requireVersion(`the workload ${input.name}`, stored, ifVersion ?? (stored && version));
    const image = input.image ?? stored?.image;
    if (!image) throw new Refusal("BAD_REQUEST", `image is needed: there is no workload named "${input.name}" yet`);
    const given = {
      ...fields,
      name: stored?.name ?? input.name,
      image,
      ...resolveEnv(input, stored),
      registry: resolveRegistry(input.registry, image, stored),
      limits: { ...NO_LIMITS, ...stored?.limits, ...input.limits },
    };
    const saved = await (stored ? change(locked, actor, stored, given) : create(locked, actor, given));
    // Either half may be the stored one.
    const problem = onstartProblem(saved.launch, saved.onstart);
    if (problem) throw new Refusal("BAD_REQUEST", `onstart ${problem}`);
    services.redact.learn(...secretsOf(saved));
    return saved;
  });
}

type Given = typeof workloads.$inferInsert;

async function create(locked: Store, actor: Actor, given: Given, how = "created"): Promise<Workload> {
  if ((await locked.db.$count(workloads)) >= MAX_WORKLOADS) {
    throw new Refusal("PRECONDITION_FAILED", `There can be at most ${MAX_WORKLOADS} workloads`);
  }
  const saved = only(await locked.db.insert(workloads).values(given).returning());
  await recordRevision(locked, actor, saved, null);
  const { name: workload, revision } = saved;
  const reason = `Workload ${workload} ${how}`;
  await appendEvent(locked, actor, { type: "workload", workload, action: "saved", revision, reason });
  return saved;
}

async function update(db: Db, { name, version }: Workload, values: Partial<Given>): Promise<Workload> {
  const next = { ...values, version: version + 1 };
  const saved = only(await db.update(workloads).set(next).where(eq(workloads.name, name)).returning());
  await setTerms(db, name, termsOf(saved));
  return saved;
}

async function change(locked: Store, actor: Actor, stored: Workload, given: Given): Promise<Workload> {
  const { db } = locked;
  const changes = Object.fromEntries(changedNames<Given>(stored, given).map((name) => [name, given[name]]));
  if (Object.keys(changes).length === 0) return stored;
  const { name: workload } = stored;
  const revised = changedFields(stored, { ...stored, ...changes });
  const revision = revised.length > 0 ? await nextRevision(db, workload) : undefined;
  if (revision) await endRollout(locked, actor, workload, "cancelled", `Revision ${revision} was saved`);

  const saved = await update(db, stored, {
    ...changes,
    ...(revision && { revision, fallbackRevision: null }),
    ...("budget" in changes && { budgetEndsAt: null }),
  });
  await hideInRevisions(db, saved);
  if (revision) {
    await recordRevision(locked, actor, saved, stored.revision);
    await carryInstancesOver(db, saved);
  }
  const reason = `Workload ${workload} changed${revision ? `, to revision ${revision}` : ""}`;
  await appendEvent(locked, actor, { type: "workload", workload, action: "saved", revision, reason });
  return saved;
}

/** Makes another of its revisions the workload's present one. */
export async function switchRevision(locked: Store, actor: Actor, stored: Workload, revision: number) {
  const saved = await update(locked.db, stored, fieldsOf(await getRevision(locked.db, stored.name, revision)));
  await carryInstancesOver(locked.db, saved);
  const reason = `Workload ${saved.name} went from revision ${stored.revision} to revision ${revision}`;
  await appendEvent(locked, actor, { type: "workload", workload: saved.name, action: "saved", reason });
  return saved;
}

/** With its secrets, but with no history, enrolment token or autopilot, so that the copy rents nothing. */
export function copyWorkload(store: Store, actor: Actor, name: string, to: string): Promise<Workload> {
  return exclusively(store, async (locked) => {
    const original = await getWorkload(locked.db, name);
    await claimName(locked, to);
    const { version: _version, revision: _revision, ...settings } = original;
    const unpaused = { pausedAt: null, pauseCause: null, pauseReason: null, resumedAt: null };
    const unused = { enrolmentTokenHash: null, budgetEndsAt: null, fallbackRevision: null, polledAt: null };
    return create(locked, actor, { ...settings, ...unpaused, ...unused, name: to }, `copied from ${original.name}`);
  });
}

function resolveRegistry(
  registry: WorkloadInput["registry"],
  image: string,
  stored: Workload | undefined,
): RegistryLogin | null {
  const kept = stored?.registry ?? null;
  if (!registry) return registry === null ? null : kept;
  const server = registry.server || registryOf(image);
  // A stored password goes only to the registry that it was entered for.
  const password = registry.password ?? (kept?.server === server ? kept.password : undefined);
  if (!password) throw new Refusal("BAD_REQUEST", `registry.password is needed: none is stored for ${server}`);
  return { server, username: registry.username, password };
}
