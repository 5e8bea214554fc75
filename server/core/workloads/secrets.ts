import type { Redactor } from "../../lib/redact";
import type { Db } from "../../store";
import { type Workload, workloads } from "../../store/schema";

const SHORTEST_SECRET_LINE = 16;

export function secretsOf({ env, plainEnv, onstart, registry }: Workload): (string | null)[] {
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

export async function learnWorkloadSecrets(db: Db, redact: Redactor): Promise<void> {
  redact.learn(...(await db.select().from(workloads)).flatMap(secretsOf));
}

/** A secret variable reads as null, unless it is empty. Scripts can hold secrets too, so only those who may edit them see them. */
export function toWorkloadView(workload: Workload, mayEdit: boolean) {
  const { env, plainEnv, onstart, commands, health, registry, enrolmentTokenHash, pausedAt, ...others } = workload;
  const { resumedAt: _resumed, pauseCause: _cause, budgetEndsAt: _ends, ...rest } = others;
  return {
    ...rest,
    plainEnv,
    env: Object.fromEntries(
      Object.entries(env).map(([name, value]) => [name, value === "" || plainEnv.includes(name) ? value : null]),
    ),
    onstart: mayEdit ? onstart : null,
    commands: mayEdit ? commands : {},
    health: mayEdit ? health : health && { ...health, command: undefined },
    registry: registry && { server: registry.server, username: registry.username },
    hasEnrolmentToken: enrolmentTokenHash !== null,
    pausedAt: pausedAt?.toISOString() ?? null,
  };
}
