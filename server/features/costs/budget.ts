import { and, eq, gt, gte, inArray, isNotNull, isNull, or, type SQL, sql } from "drizzle-orm";
import { later } from "../../lib/clock";
import { dayOf } from "../../lib/days";
import { sum } from "../../lib/sum";
import type { Store } from "../../store";
import { isLive } from "../../store/instances";
import { costs, instances } from "../../store/schema";
import { spentToday } from "./ledger";
import { reconciliation, SETTLES_AFTER_MS } from "./reconcile";
import { spentByInstances, spentByWorkload } from "./spending";

const downloadEndedAt = sql`coalesce(${instances.provenAt}, ${instances.killedAt},
  case when ${instances.state} = 'stopped' then ${instances.stateSince} end)`;
const endedAfter = (time: Date) => or(isNull(downloadEndedAt), gte(downloadEndedAt, time.toISOString()));

/** Vast charges for traffic late, so each download counts at its estimate until the charges can be trusted to hold it. */
async function downloadsDue({ db }: Store, among: SQL | undefined) {
  const chargesOf = new Date((await reconciliation.read(db))?.at ?? 0);
  const charged = sql`coalesce(sum(${costs.bandwidthCharged}), 0)`;
  return db
    .select({ id: instances.id, due: sql`greatest(0, ${instances.downloadCost} - ${charged})`.mapWith(Number) })
    .from(instances)
    .leftJoin(costs, eq(costs.instanceId, instances.id))
    .where(
      and(
        among,
        gt(instances.downloadCost, 0),
        or(isLive, isNotNull(instances.runnerId)),
        endedAfter(later(chargesOf, -SETTLES_AFTER_MS)),
      ),
    )
    .groupBy(instances.id);
}

const total = (rows: { due: number }[]) => sum(rows, ({ due }) => due);

export async function boundToday(store: Store): Promise<number> {
  const midnight = new Date(dayOf(store.clock.now()));
  return (await spentToday(store)) + total(await downloadsDue(store, endedAfter(midnight)));
}

export async function boundByWorkload(store: Store, name: string): Promise<number> {
  return (await spentByWorkload(store, name)) + total(await downloadsDue(store, eq(instances.workload, name)));
}

export async function boundByInstances(store: Store, ids: number[]): Promise<Map<number, number>> {
  const bound = await spentByInstances(store, ids);
  for (const { id, due } of await downloadsDue(store, inArray(instances.id, ids))) {
    bound.set(id, (bound.get(id) ?? 0) + due);
  }
  return bound;
}
