import { and, asc, eq, sql } from "drizzle-orm";
import { changedNames } from "../../lib/compare";
import { Refusal } from "../../lib/errors";
import type { Redactor } from "../../lib/redact";
import { plural } from "../../lib/text";
import { requireVersion } from "../../lib/versions";
import { type Actor, appendEvent, clearCondition, type Db, exclusively, only, type Store } from "../../store";
import { isLive, setTerms, type Terms } from "../../store/instances";
import { instances, type RegistryLogin, type Workload, workloads } from "../../store/schema";
import { NO_LIMITS } from "../../store/shapes/limits";
import { DEFAULT_DEADLINES, type Deadlines } from "../../store/shapes/states";
import { registryOf } from "./image";
import { selfStopSeconds } from "./launch";
import { queryOf } from "./query";
import { MAX_ENV_LENGTH, onstartProblem, type WorkloadInput } from "./schema";
import { secretsOf } from "./secrets";

const MAX_WORKLOADS = 200;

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
  };
}

export async function saveWorkload(
  services: Store & { redact: Redactor },
  actor: Actor,
  { ifVersion, version, ...input }: WorkloadInput,
): Promise<Workload> {
  if (input.filter !== undefined) queryOf(input.filter);
  return exclusively(services, async (locked) => {
    const { db } = locked;
    const stored = await findWorkload(db, input.name);
    requireVersion(`the workload ${input.name}`, stored, ifVersion ?? (stored && version));
    if (!stored && (await db.$count(workloads)) >= MAX_WORKLOADS) {
      throw new Refusal("PRECONDITION_FAILED", `There can be at most ${MAX_WORKLOADS} workloads`);
    }
    const given = {
      ...input,
      name: stored?.name ?? input.name,
      env: resolveEnv(input, stored),
      registry: resolveRegistry(input, stored),
      limits: { ...NO_LIMITS, ...stored?.limits, ...input.limits },
    };
    const changed = stored ? changedNames(stored, given) : [];
    if (stored && changed.length === 0) return stored;
    const values = {
      ...given,
      version: (stored?.version ?? 0) + 1,
      ...(changed.includes("budget") && { budgetEndsAt: null }),
    };
    const saved = only(
      await db.insert(workloads).values(values).onConflictDoUpdate({ target: workloads.name, set: values }).returning(),
    );
    // Either half may be the stored one.
    const problem = onstartProblem(saved.launch, saved.onstart);
    if (problem) throw new Refusal("BAD_REQUEST", `onstart ${problem}`);
    services.redact.learn(...secretsOf(saved));
    await setTerms(db, saved.name, termsOf(saved));
    const reason = `Workload ${saved.name} ${stored ? "changed" : "created"}`;
    await appendEvent(locked, actor, { type: "workload", workload: saved.name, action: "saved", reason });
    return saved;
  });
}

function resolveEnv(input: WorkloadInput, stored: Workload | undefined): Record<string, string> {
  const kept = new Map(Object.entries(stored?.env ?? {}));
  const given = input.env ?? Object.fromEntries([...kept.keys()].map((name) => [name, null]));
  const entries = Object.entries(given).map(([name, value]): [string, string] => {
    if (value !== null) return [name, value];
    const storedValue = kept.get(name);
    if (storedValue === undefined) throw new Refusal("BAD_REQUEST", `env.${name} has no stored value to keep`);
    if (input.plainEnv?.includes(name) && !stored?.plainEnv.includes(name)) {
      throw new Refusal("BAD_REQUEST", `env.${name} is stored as a secret. Enter its value again to make it readable.`);
    }
    return [name, storedValue];
  });
  const env = Object.fromEntries(entries);
  if (Buffer.byteLength(JSON.stringify(env)) > MAX_ENV_LENGTH) {
    throw new Refusal("BAD_REQUEST", `env is over ${MAX_ENV_LENGTH} bytes in all, more than Vast accepts`);
  }
  return env;
}

function resolveRegistry({ registry, image }: WorkloadInput, stored: Workload | undefined): RegistryLogin | null {
  const kept = stored?.registry ?? null;
  if (!registry) return registry === null ? null : kept;
  const server = registry.server || registryOf(image);
  // A stored password goes only to the registry that it was entered for.
  const password = registry.password ?? (kept?.server === server ? kept.password : undefined);
  if (!password) throw new Refusal("BAD_REQUEST", `registry.password is needed: none is stored for ${server}`);
  return { server, username: registry.username, password };
}

export function deleteWorkload(services: Store, actor: Actor, name: string): Promise<void> {
  return exclusively(services, async (locked) => {
    const workload = await getWorkload(locked.db, name);
    const live = await locked.db.$count(instances, and(eq(instances.workload, workload.name), isLive));
    if (live > 0) {
      throw new Refusal("CONFLICT", `${workload.name} still has ${plural(live, "live instance")}. Kill them first.`);
    }
    await locked.db.delete(workloads).where(eq(workloads.name, workload.name));
    await clearCondition(locked, { kind: "workload_paused", workload: workload.name }, actor);
    const reason = `Workload ${workload.name} deleted`;
    await appendEvent(locked, actor, { type: "workload", workload: workload.name, action: "deleted", reason });
  });
}
