import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../lib/errors";
import type { Workload } from "../../store/schema";
import { MAX_ENV_LENGTH, type WorkloadInput } from "./schema";

type Variables = Pick<Workload, "env" | "envOrder" | "plainEnv">;

export function orderedEnv({ env, envOrder }: Omit<Variables, "plainEnv">): [name: string, value: string][] {
  return Object.entries(env).sort(([a], [b]) => envOrder.indexOf(a) - envOrder.indexOf(b));
}

function replacedEnv(input: WorkloadInput, kept: Map<string, string>): Map<string, string> {
  if (!input.env) return new Map(kept);
  const entries = Object.entries(input.env).map(([name, given]): [string, string] => {
    const value = given ?? kept.get(name);
    if (value === undefined) throw new Refusal("BAD_REQUEST", `env.${name} has no stored value to keep`);
    return [name, value];
  });
  return new Map(entries);
}

/** The variables after a save. */
export function resolveEnv(input: WorkloadInput, stored: Variables | undefined): Variables {
  const variables = replacedEnv(input, new Map(stored && orderedEnv(stored)));
  const set = new Map(Object.entries(input.setEnv ?? {}));
  const unset = input.unsetEnv ?? [];
  for (const name of unset) {
    if (set.has(name)) throw new Refusal("BAD_REQUEST", `${name} is in both setEnv and unsetEnv`);
    variables.delete(name);
  }
  for (const [name, value] of set) variables.set(name, value);

  // A name that is set again later starts as a secret.
  const plainEnv = (input.plainEnv ?? stored?.plainEnv ?? []).filter((name) => !unset.includes(name));
  for (const name of plainEnv) {
    const isKept = variables.has(name) && !set.has(name) && typeof input.env?.[name] !== "string";
    if (isKept && !stored?.plainEnv.includes(name)) {
      throw new Refusal("BAD_REQUEST", `env.${name} is stored as a secret. Enter its value again to make it readable.`);
    }
  }

  const env = Object.fromEntries(variables);
  if (Buffer.byteLength(JSON.stringify(env)) > MAX_ENV_LENGTH) {
    throw new Refusal("BAD_REQUEST", `env is over ${MAX_ENV_LENGTH} bytes in all, more than Vast accepts`);
  }
  // Many languages send a map in any order, so another order alone is no change.
  return {
    env,
    envOrder: stored && isDeepStrictEqual(env, stored.env) ? stored.envOrder : [...variables.keys()],
    plainEnv: stored && isDeepStrictEqual(new Set(plainEnv), new Set(stored.plainEnv)) ? stored.plainEnv : plainEnv,
  };
}
