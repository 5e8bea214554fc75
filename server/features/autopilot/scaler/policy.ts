import { and, eq, ne } from "drizzle-orm";
import { getWorkload } from "../../../core/workloads/workloads";
import { compare } from "../../../lib/compare";
import { Refusal } from "../../../lib/errors";
import { type Actor, appendEvent, type Db, exclusively, readPolicy, type Store } from "../../../store";
import { scalers, suggestions, workloads } from "../../../store/schema";
import { DEFAULT_POLICY, POLICY_WORDS, type Policy } from "../../../store/shapes/policy";

export async function workloadCaps({ db }: Store) {
  const rows = await db.select({ workload: scalers.workload, policy: scalers.policy }).from(scalers);
  return rows.map(({ workload, policy }) => ({ workload, ...DEFAULT_POLICY, ...policy }));
}

export async function listModes(db: Db) {
  const rows = await db
    .select({ workload: workloads.name, policy: scalers.policy })
    .from(workloads)
    .leftJoin(scalers, eq(scalers.workload, workloads.name))
    .orderBy(workloads.name);
  return rows.map(({ workload, policy }) => ({ workload, mode: policy?.mode ?? DEFAULT_POLICY.mode }));
}

export function configureScaler(
  store: Store,
  actor: Actor,
  workload: string,
  changes: Partial<Policy>,
): Promise<Policy> {
  return exclusively(store, async (locked) => {
    const { name } = await getWorkload(locked.db, workload);
    const { after: policy, changed, inWords } = compare(await readPolicy(locked.db, name), changes, POLICY_WORDS);
    if (policy.maxInstances !== null && policy.minInstances > policy.maxInstances) {
      const limits = `Fewest instances (${policy.minInstances}) is above Most instances (${policy.maxInstances})`;
      throw new Refusal("BAD_REQUEST", limits);
    }

    if (changed.length === 0) return policy;

    await locked.db
      .insert(scalers)
      .values({ workload: name, policy })
      .onConflictDoUpdate({ target: scalers.workload, set: { policy, report: null } });
    // A rejection holds in every mode.
    const undecided = and(eq(suggestions.workload, name), ne(suggestions.status, "rejected"));
    if (changed.includes("mode")) await locked.db.delete(suggestions).where(undecided);

    const reason = `Autopilot for ${name}: ${inWords}`;
    await appendEvent(locked, actor, { type: "scaler", workload: name, action: "configured", reason });
    return policy;
  });
}
