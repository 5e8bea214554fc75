import type { Redactor } from "../../lib/redact";
import type { Db } from "../../store";
import { type Workload, workloads } from "../../store/schema";

export function secretsOf({ env, plainEnv, onstart, registry }: Workload): (string | null)[] {
  const variables = Object.entries(env).map(([name, value]) => (plainEnv.includes(name) ? null : value));
  return [onstart, registry?.password ?? null, ...variables];
}

export async function learnWorkloadSecrets(db: Db, redact: Redactor): Promise<void> {
  redact.learn(...(await db.select().from(workloads)).flatMap(secretsOf));
}

/** A secret variable reads as null. Scripts can hold secrets too, so only those who may edit them see them. */
export function toWorkloadView(workload: Workload, mayEdit: boolean) {
  const { env, plainEnv, onstart, commands, health, registry, enrolmentTokenHash, pausedAt, ...others } = workload;
  const { resumedAt: _resumed, pauseCause: _cause, budgetEndsAt: _ends, ...rest } = others;
  return {
    ...rest,
    plainEnv,
    env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, plainEnv.includes(name) ? value : null])),
    onstart: mayEdit ? onstart : null,
    commands: mayEdit ? commands : {},
    health: mayEdit ? health : health && { ...health, command: undefined },
    registry: registry && { server: registry.server, username: registry.username },
    hasEnrolmentToken: enrolmentTokenHash !== null,
    pausedAt: pausedAt?.toISOString() ?? null,
  };
}
