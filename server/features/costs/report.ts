import { desc, eq, max, sql } from "drizzle-orm";
import { eachDay } from "../../lib/days";
import { groupBy } from "../../lib/group-by";
import { sum } from "../../lib/sum";
import type { Db } from "../../store";
import { costs, instances, type Loss } from "../../store/schema";
import { AMOUNTS, type Amounts, costPerUnit } from "./ledger";
import { inPeriod, type Period } from "./period";

const COSTLIEST_LISTED = 50;

type Group = Amounts & { day: string; workload: string | null; gpuName: string | null };

export async function costReport(db: Db, period: Period) {
  const { day, workload, gpuName } = costs;
  const groups: Group[] = await db
    .select({ day, workload, gpuName, ...AMOUNTS })
    .from(costs)
    .where(inPeriod(period))
    .groupBy(day, workload, gpuName);
  const ofDay = groupBy(groups, (group) => group.day);
  const ranked = (key: "workload" | "gpuName") =>
    [...groupBy(groups, (group) => group[key])]
      .map(([name, part]) => ({ name, ...addUp(part) }))
      .sort((a, b) => b.total - a.total);

  return {
    from: period.from,
    to: period.to,
    totals: addUp(groups),
    byDay: eachDay(period).map((day) => ({ day, ...addUp(ofDay.get(day) ?? []) })),
    byWorkload: ranked("workload"),
    byGpu: ranked("gpuName"),
    costliest: await costliest(db, period),
  };
}

/** One workload's units cannot be added to another's, so only a sum within one workload has any. */
function addUp(groups: Group[]) {
  const names = Object.keys(AMOUNTS) as (keyof Amounts)[];
  const amounts = Object.fromEntries(names.map((name) => [name, sum(groups, (group) => group[name])])) as Amounts;
  const workload = groups[0]?.workload ?? null;
  return groups.every((group) => group.workload === workload)
    ? { ...amounts, workload, costPerUnit: costPerUnit(amounts) }
    : { ...amounts, workload: null, units: null, uncountedUnits: null, estimatedUnits: null, costPerUnit: null };
}

async function costliest(db: Db, period: Period) {
  const rows = await db
    .select({
      id: costs.instanceId,
      /** Null once it has been pruned. */
      state: instances.state,
      killCode: instances.killCode,
      workload: max(costs.workload),
      gpuName: max(costs.gpuName),
      numGpus: max(costs.numGpus),
      loss: sql<Loss | null>`max(${costs.loss})`,
      ...AMOUNTS,
    })
    .from(costs)
    .leftJoin(instances, eq(instances.id, costs.instanceId))
    .where(inPeriod(period))
    .groupBy(costs.instanceId, instances.state, instances.killCode)
    .orderBy(desc(AMOUNTS.total), costs.instanceId)
    .limit(COSTLIEST_LISTED);
  return rows.map((row) => ({ ...row, costPerUnit: costPerUnit(row) }));
}
