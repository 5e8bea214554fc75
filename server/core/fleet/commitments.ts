import { and, type Column, count, ne, type SQL, sql } from "drizzle-orm";
import { sum } from "../../lib/sum";
import type { Store } from "../../store";
import { isUnsent, mayBill } from "../../store/instances";
import { instances } from "../../store/schema";
import { billedDph } from "./billing";

export interface Commitments {
  count: number;
  dph: number;
}

/** What is billing or about to, unconfirmed rentals and pending teardowns included. */
export async function commitments(
  store: Store,
  leaveOut: { instanceId?: number; unsent?: boolean } = {},
  among?: SQL,
): Promise<Commitments> {
  const others = leaveOut.instanceId === undefined ? undefined : ne(instances.id, leaveOut.instanceId);
  const { state, teardown, pendingOrder, vastStatus } = instances;
  const total = (price: Column) => sql`sum(${price})`.mapWith(Number);
  const prices = { dphTotal: total(instances.dphTotal), dphStorage: total(instances.dphStorage) };
  // Instances that bill alike are summed first, so that a large fleet gives a few rows.
  const groups = await store.db
    .select({ state, teardown, pendingOrder, vastStatus, ...prices, size: count() })
    .from(instances)
    .where(and(mayBill, among, others, leaveOut.unsent ? sql`not ${isUnsent}` : undefined))
    .groupBy(state, teardown, pendingOrder, vastStatus);
  return { count: sum(groups, ({ size }) => size), dph: sum(groups, billedDph) };
}
