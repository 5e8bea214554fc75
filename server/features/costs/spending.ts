import { eq, inArray } from "drizzle-orm";
import { sum } from "../../lib/sum";
import { only, type Store } from "../../store";
import { costs, instances } from "../../store/schema";
import { type Due, entriesOf, readDue } from "./entries";
import { AMOUNTS } from "./ledger";

// The ledger is read before the meters. A booking between the two is then missed for a moment, and never counted twice.

const unbooked = (row: Due) => sum(entriesOf(row), (entry) => entry.computeEstimate + entry.diskEstimate);

/** What each has cost up to this moment, however far behind the ledger is. */
export async function spentByInstances(store: Store, ids: number[]): Promise<Map<number, number>> {
  const booked = await store.db
    .select({ id: costs.instanceId, total: AMOUNTS.total })
    .from(costs)
    .where(inArray(costs.instanceId, ids))
    .groupBy(costs.instanceId);
  const spent = new Map(booked.map(({ id, total }) => [id, total]));
  for (const row of await readDue(store, inArray(instances.id, ids))) {
    spent.set(row.id, (spent.get(row.id) ?? 0) + unbooked(row));
  }
  return spent;
}

/** The same for all that a workload's rentals have ever cost. */
export async function spentByWorkload(store: Store, name: string): Promise<number> {
  const { total } = only(await store.db.select({ total: AMOUNTS.total }).from(costs).where(eq(costs.workload, name)));
  return total + sum(await readDue(store, eq(instances.workload, name)), unbooked);
}
