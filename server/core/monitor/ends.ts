import { and, eq, isNull } from "drizzle-orm";
import { groupBy } from "../../lib/group-by";
import { sum } from "../../lib/sum";
import { type Workload, workloads } from "../../store/schema";
import { billedDph } from "../fleet/billing";
import { isKept } from "../fleet/kept";
import { budgetEnd, type End, endOf } from "../fleet/limits";
import type { Uses } from "../fleet/services";
import type { Watched } from "./findings";

/** When each rental that has a limit on time or money ends, and each budget. */
export async function readEnds(store: Uses<"hooks">, rows: Watched[], all: Workload[], now: Date) {
  const byWorkload = groupBy(rows, (row) => row.workload);
  const budgets = new Map<string | null, End>();
  for (const workload of all) {
    const end = await readBudgetEnd(store, workload, byWorkload.get(workload.name) ?? [], now);
    if (end) budgets.set(workload.name, end);
  }

  const capped = rows.filter(({ limits }) => limits.maxDollars !== null).map(({ id }) => id);
  const spent = capped.length > 0 ? await store.hooks.boundByInstances(store, capped) : undefined;
  const ends = new Map<number, End>();
  for (const row of rows) {
    const end = endOf(row, now, spent?.get(row.id), isKept(row) ? null : budgets.get(row.workload));
    if (end) ends.set(row.id, end);
  }
  return { ends, budgets };
}

/** The first drain fixes the end. What the drains leave would otherwise rent workers, only to drain them too. */
async function readBudgetEnd(store: Uses<"hooks">, workload: Workload, rows: Watched[], now: Date) {
  const { name, budget, budgetEndsAt } = workload;
  if (budget === null) return null;
  const end = budgetEnd(workload, await store.hooks.boundByWorkload(store, name), sum(rows, billedDph), now);
  if (end && !budgetEndsAt && now >= end.drainAt) {
    const unchanged = and(eq(workloads.name, name), eq(workloads.budget, budget), isNull(workloads.budgetEndsAt));
    await store.db.update(workloads).set({ budgetEndsAt: end.at }).where(unchanged);
  }
  return end;
}
