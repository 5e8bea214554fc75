import { and, asc, desc, eq, gt, inArray, lt, max, or, type SQL, sql } from "drizzle-orm";
import type { Db } from "../db/database";
import { defineRecord } from "../db/records";
import { events, instances, tokens } from "../schema";
import type { EventType, FleetEvent } from "../shapes/events";
import type { Scope } from "../shapes/scope";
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
  /** A limited reader gets only the events of its workloads, of their instances, and of its own token. */
  reader?: { scope: Scope; tokenId: number | null };
}

function isFor(db: Db, { scope, tokenId }: NonNullable<EventQuery["reader"]>): SQL | undefined {
  if (scope === null) return undefined;
  // In the same statement, since a rename changes the names on the token and on its events together.
  const own = sql`(select jsonb_array_elements_text(workloads) from ${tokens} where id = ${tokenId})`;
  const ownInstances = db.select({ id: instances.id }).from(instances).where(sql`${instances.workload} in ${own}`);
  return or(
    sql`${events.data}->>'workload' in ${own}`,
    inArray(events.instanceId, ownInstances),
    and(eq(events.type, "token"), sql`${events.data}->>'tokenId' = ${String(tokenId)}`),
  );
}

/** A search reads this many events in one statement, so that it holds up no report however long the log is. */
export const SEARCHED_AT_ONCE = 2_000;

function filterOf(db: Db, query: EventQuery): SQL | undefined {
  const filters: (SQL | undefined)[] = [];
  if (query.after !== undefined) filters.push(gt(events.seq, query.after));
  if (query.before !== undefined) filters.push(lt(events.seq, query.before));
  if (query.types) filters.push(inArray(events.type, query.types));
  if (query.instanceId !== undefined) filters.push(eq(events.instanceId, query.instanceId));
  if (query.search) filters.push(matchesSearch(query.search));
  if (query.reader) filters.push(isFor(db, query.reader));
  return and(...filters);
}

const orderOf = ({ latest }: EventQuery) => (latest ? desc(events.seq) : asc(events.seq));

async function readAtOnce(db: Db, query: EventQuery): Promise<FleetEvent[]> {
  const rows = await db.select().from(events).where(filterOf(db, query)).orderBy(orderOf(query)).limit(query.limit);
  if (query.latest) rows.reverse();
  return rows.map(toEvent);
}

export async function readEvents(db: Db, query: EventQuery): Promise<FleetEvent[]> {
  if (!query.search) return readAtOnce(db, query);
  const [edge] = await db
    .select({ seq: events.seq })
    .from(events)
    .where(filterOf(db, { ...query, search: undefined, types: undefined, reader: undefined }))
    .orderBy(orderOf(query))
    .offset(SEARCHED_AT_ONCE)
    .limit(1);
  if (!edge) return readAtOnce(db, query);
  const [near, far] = query.latest
    ? [{ after: edge.seq }, { before: edge.seq + 1 }]
    : [{ before: edge.seq }, { after: edge.seq - 1 }];
  const found = await readAtOnce(db, { ...query, ...near });
  if (found.length === query.limit) return found;
  const further = await readEvents(db, { ...query, ...far, limit: query.limit - found.length });
  return query.latest ? [...further, ...found] : [...found, ...further];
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
