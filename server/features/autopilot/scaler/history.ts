import { and, asc, desc, eq, gt, inArray, like, lt, or, sql } from "drizzle-orm";
import { DAY, HOUR, later, SECOND } from "../../../lib/clock";
import type { Scope } from "../../../store";
import { type Db, type FleetEvent, latestSeq, type Store, toEvent } from "../../../store";
import { events, scalerSamples } from "../../../store/schema";
import { isBooting, isRunning, totalRate } from "./capacity";
import type { Situation } from "./situation";

const SAMPLE_MS = 15 * SECOND;
export const HISTORY_HOURS = 7 * 24;
const POINTS = 240;
/** The log has no index by actor, so the search for decisions is bounded. */
const EVENTS_SEARCHED = 20_000;

export function capacityOf({ workers }: Situation) {
  return { capacity: totalRate(workers.filter(isRunning)), booting: totalRate(workers.filter(isBooting)) };
}

export async function recordSample({ db, clock }: Store, situation: Situation): Promise<void> {
  const { workload, policy, demand } = situation;
  const at = new Date(Math.floor(clock.now().getTime() / SAMPLE_MS) * SAMPLE_MS);
  const values = { ...capacityOf(situation), target: policy.targetRate, queued: demand.stale ? null : demand.queued };
  await db
    .insert(scalerSamples)
    .values({ workload: workload.name, at, ...values })
    .onConflictDoUpdate({ target: [scalerSamples.workload, scalerSamples.at], set: values });
  const expired = lt(scalerSamples.at, later(at, -HISTORY_HOURS * HOUR - DAY));
  await db.delete(scalerSamples).where(and(eq(scalerSamples.workload, workload.name), expired));
}

/** Averaged down to what a chart can show. */
export async function readHistory({ db, clock }: Store, workload: string, hours: number) {
  const bucketSeconds = Math.ceil((hours * 3600) / POINTS);
  const { at, target, capacity, booting, queued } = scalerSamples;
  const points = await db
    .select({
      at: sql`min(${at})`.mapWith(at),
      target: sql<number | null>`avg(${target})`,
      capacity: sql<number>`avg(${capacity})`,
      booting: sql<number>`avg(${booting})`,
      queued: sql<number | null>`avg(${queued})::float8`,
    })
    .from(scalerSamples)
    .where(and(eq(scalerSamples.workload, workload), gt(at, later(clock.now(), -hours * HOUR))))
    .groupBy(sql`floor(extract(epoch from ${at}) / ${bucketSeconds})`)
    .orderBy(asc(sql`1`));
  return points.map((point) => ({ ...point, at: point.at.toISOString() }));
}

/** What the autopilot did or was told about a workload, newest first. Bans are the whole fleet's. */
export async function readDecisions(
  db: Db,
  workload: string,
  limit: number,
  scope: Scope = null,
): Promise<FleetEvent[]> {
  const rows = await db
    .select()
    .from(events)
    .where(
      and(
        gt(events.seq, (await latestSeq(db)) - EVENTS_SEARCHED),
        or(
          inArray(events.type, ["scaler", "demand"]),
          inArray(events.actor, ["scaler", "agent"]),
          like(events.actor, "agent:%"),
        ),
        or(sql`${events.data}->>'workload' = ${workload}`, scope ? undefined : eq(events.type, "host")),
      ),
    )
    .orderBy(desc(events.seq))
    .limit(limit);
  return rows.map(toEvent);
}
