import { and, eq, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { dayOf } from "../../lib/days";
import { type Db, only, type Scope, type Store, withinScope } from "../../store";
import { getInstance } from "../../store/instances";
import { costs } from "../../store/schema";

const bestKnown = (charged: SQLWrapper, estimate: SQLWrapper) =>
  sql`(case when ${costs.settled} then ${charged} else greatest(${charged}, ${estimate}) end)`;
const compute = bestKnown(costs.computeCharged, costs.computeEstimate);
const disk = bestKnown(costs.diskCharged, costs.diskEstimate);
const total = sql`(${compute} + ${disk} + ${costs.bandwidthCharged})`;

const sumOf = (amount: SQLWrapper, where: SQL = sql`true`) =>
  sql`coalesce(sum(${amount}) filter (where ${where}), 0)`.mapWith(Number);

/** Selects the sums over any group of the ledger's entries. */
export const AMOUNTS = {
  total: sumOf(total),
  compute: sumOf(compute),
  disk: sumOf(disk),
  bandwidth: sumOf(costs.bandwidthCharged),
  /** The part of `total` that Vast's charges have not settled. */
  unsettled: sumOf(total, sql`not ${costs.settled}`),
  failedBoots: sumOf(total, eq(costs.loss, "failed_boot")),
  failedBenchmarks: sumOf(total, eq(costs.loss, "failed_benchmark")),
  stoppedDisks: sumOf(
    sql`${disk} * ${costs.stoppedEstimate} / nullif(${costs.diskEstimate}, 0)`,
    sql`${costs.loss} is null`,
  ),
  idle: sumOf(
    sql`(${compute} + ${disk}) * least(1, ${costs.idleEstimate} / greatest(${costs.computeEstimate} + ${costs.diskEstimate}, 1e-12))`,
    sql`${costs.loss} is null`,
  ),
  workingHours: sumOf(costs.workingHours),
  units: sumOf(costs.units),
  uncountedUnits: sumOf(costs.uncountedUnits),
  estimatedUnits: sumOf(costs.estimatedUnits),
};
export type Amounts = Record<keyof typeof AMOUNTS, number>;

/** The cost of workers with no counter is in the total, so their estimated units count too. */
export function costPerUnit({ total, units, estimatedUnits }: Amounts): number | null {
  return units + estimatedUnits > 0 ? total / (units + estimatedUnits) : null;
}

export async function spentToday({ db, clock }: Store, scope: Scope = null): Promise<number> {
  const today = and(eq(costs.day, dayOf(clock.now())), withinScope(costs.workload, scope));
  return only(await db.select({ total: AMOUNTS.total }).from(costs).where(today)).total;
}

/** All that an instance has cost. It still answers once the instance has been pruned. */
export async function instanceCost(db: Db, id: number) {
  const { settled, ...amounts } = only(
    await db
      .select({ ...AMOUNTS, settled: sql<boolean | null>`bool_and(${costs.settled})` })
      .from(costs)
      .where(eq(costs.instanceId, id)),
  );
  const estimated = settled === null ? await mayHaveCost(db, id) : !settled;
  return { ...amounts, costPerUnit: costPerUnit(amounts), estimated };
}

async function mayHaveCost(db: Db, id: number): Promise<boolean> {
  const { vastId, teardown } = await getInstance(db, id);
  return vastId !== null || teardown !== "confirmed";
}
