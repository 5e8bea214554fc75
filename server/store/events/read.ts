import { and, asc, desc, eq, gt, inArray, lt, max, type SQL } from "drizzle-orm";
import type { Db } from "../db/database";
import { defineRecord } from "../db/records";
import { events } from "../schema";
import type { EventType, FleetEvent } from "../shapes/events";
import { matchesSearch } from "./search";

export interface EventQuery {
  after?: number;
  before?: number;
  limit: number;
  /** Take the newest matches, not the oldest. The result is in rising order either way. */
  latest?: boolean;
  types?: EventType[];
  instanceId?: number;
  /** Text to find, in any case, in what a page shows of the event or in its fields. */
  search?: string;
}

export async function readEvents(db: Db, query: EventQuery): Promise<FleetEvent[]> {
  const filters: (SQL | undefined)[] = [];
  if (query.after !== undefined) filters.push(gt(events.seq, query.after));
  if (query.before !== undefined) filters.push(lt(events.seq, query.before));
  if (query.types) filters.push(inArray(events.type, query.types));
  if (query.instanceId !== undefined) filters.push(eq(events.instanceId, query.instanceId));
  if (query.search) filters.push(matchesSearch(query.search));
  const rows = await db
    .select()
    .from(events)
    .where(and(...filters))
    .orderBy(query.latest ? desc(events.seq) : asc(events.seq))
    .limit(query.limit);
  if (query.latest) rows.reverse();
  return rows.map(toEvent);
}

export function toEvent({ seq, at, type, actor, data }: typeof events.$inferSelect): FleetEvent {
  return { seq, at: at.toISOString(), type, actor, ...data } as FleetEvent;
}

/** Events up to and including `seq` may have been deleted. */
export const prunedThrough = defineRecord<{ seq: number }>("eventsPrunedThrough");

export async function latestSeq(db: Db): Promise<number> {
  const [row] = await db.select({ seq: max(events.seq) }).from(events);
  return Math.max(row?.seq ?? 0, (await prunedThrough.read(db))?.seq ?? 0);
}
