import { and, desc, eq, not, sql } from "drizzle-orm";
import type { Uses } from "../../core/fleet/services";
import { DAY, HOUR, later } from "../../lib/clock";
import { announceChange, defineRecord, exclusively } from "../../store";
import { costs, instances } from "../../store/schema";
import { readCharges } from "../../vast/charges";
import { isVastError } from "../../vast/errors";

/** Vast does not say how far its charges lag. Until this long after an entry's end they can raise it, but not lower it. */
export const SETTLES_AFTER_MS = HOUR;
/** A day is read again for this long after its end, for late charges. */
const CLOSES_AFTER_MS = 2 * DAY;

/** Its rental's charges go on, and are no longer the fleet's. */
const wasLetGo = sql`exists (select from ${instances} where instances.id = instance_id and instances.vast_id is null)`;

/** When every open day was last read, and why the latest try failed if it did. */
export const reconciliation = defineRecord<{ at: string | null; error: string | null }>("costReconciliation");

export async function reconcileCosts(services: Uses<"signal" | "vast">): Promise<void> {
  const { db, clock, signal } = services;
  const open = await db
    .selectDistinct({ day: costs.day })
    .from(costs)
    .where(not(costs.closed))
    .orderBy(desc(costs.day));
  if (open.length === 0) return;
  try {
    for (const { day } of open) await reconcileDay(services, day);
    await reconciliation.write(db, { at: clock.now().toISOString(), error: null });
  } catch (error) {
    if (!isVastError(error) || signal.aborted) throw error;
    const advice = error.kind === "auth" ? ". The key needs billing_read" : "";
    await reconciliation.write(db, { at: (await reconciliation.read(db))?.at ?? null, error: error.message + advice });
  }
  await announceChange(db, "costs");
}

async function reconcileDay(services: Uses<"vast">, day: string): Promise<void> {
  const askedAt = services.clock.now();
  const charges = await readCharges(services.vast, day);
  await exclusively(services, async ({ db }) => {
    await db.execute(sql`
      update ${costs} set compute_charged = compute, disk_charged = disk, bandwidth_charged = bandwidth,
        settled = booked_to <= ${later(askedAt, -SETTLES_AFTER_MS).toISOString()}::timestamptz
      from (
        select "vastId", sum(compute) as compute, sum(disk) as disk, sum(bandwidth) as bandwidth
        from json_to_recordset(${JSON.stringify(charges)}::text::json)
          as listed("vastId" bigint, compute float8, disk float8, bandwidth float8)
        group by 1
      ) as charge
      where day = ${day} and vast_id = charge."vastId" and not ${wasLetGo}`);
    if (askedAt.getTime() < Date.parse(day) + DAY + CLOSES_AFTER_MS) return;
    await db
      .update(costs)
      .set({ closed: true })
      .where(and(eq(costs.day, day), not(costs.closed)));
  });
}
