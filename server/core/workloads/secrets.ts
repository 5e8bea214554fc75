import type { Redactor } from "../../lib/redact";
import type { Db } from "../../store";
import { revisions, type Spec, type Workload } from "../../store/schema";
import { orderedEnv } from "./env";

const SHORTEST_SECRET_LINE = 16;

export function secretsOf({ env, plainEnv, onstart, registry }: Spec & Pick<Workload, "plainEnv">): (string | null)[] {
  const variables = Object.entries(env).map(([name, value]) => (plainEnv.includes(name) ? null : value));
  // The end of a log can hold a part of a key.
  const lines = variables.flatMap((value) => value?.split("\n").map((line) => line.trim()) ?? []);
  return [
    onstart,
    registry?.password ?? null,
    ...variables,
    ...lines.filter(({ length }) => length >= SHORTEST_SECRET_LINE),
  ];
}

/** Of every revision that is kept, since a worker can print a secret long after it was rotated. */
export async function learnWorkloadSecrets(db: Db, redact: Redactor): Promise<void> {
  const kept = await db.select({ spec: revisions.spec, plainEnv: revisions.plainEnv }).from(revisions);
  redact.learn(...new Set(kept.flatMap(({ spec, plainEnv }) => secretsOf({ ...spec, plainEnv }))));
}

/** A secret variable reads as null, unless it is empty. Scripts can hold secrets too, so only those who may edit them see them. */
export function toWorkloadView(workload: Workload, mayEdit: boolean) {
  const {
    env: _env,
    plainEnv,
    onstart,
    commands,
    health,
    registry,
    enrolmentTokenHash,
    pausedAt,
    ...others
  } = workload;
  const {
    resumedAt: _resumed,
    pauseCause: _cause,
    budgetEndsAt: _ends,
    envOrder: _order,
    polledAt: _polled,
    fallbackRevision: _fallback,
    ...rest
  } = others;
  return {
    ...rest,
    plainEnv,
    env: Object.fromEntries(
      orderedEnv(workload).map(([name, value]) => [name, value === "" || plainEnv.includes(name) ? value : null]),
    ),
    onstart: mayEdit ? onstart : null,
    commands: mayEdit ? commands : {},
    health: mayEdit ? health : health && { ...health, command: undefined },
    registry: registry && { server: registry.server, username: registry.username },
    hasEnrolmentToken: enrolmentTokenHash !== null,
    pausedAt: pausedAt?.toISOString() ?? null,
  };
}
