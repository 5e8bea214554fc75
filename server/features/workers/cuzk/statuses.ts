import { and, inArray, isNull, lt, or } from "drizzle-orm";
import type { Uses } from "../../../core/fleet/services";
import { later, SECOND } from "../../../lib/clock";
import type { Redactor } from "../../../lib/redact";
import type { Store } from "../../../store";
import { isLive, setWatchedUntil } from "../../../store/instances";
import { cuzkStatuses, type Instance, instances } from "../../../store/schema";
import { statusSchema } from "../../../store/shapes/cuzk-status";
import type { CuzkReport } from "./report";

/** A watch is a lease on the instance's row, so that it reaches every replica and ends if its own dies. */
const LEASE_MS = 15 * SECOND;
const RENEW_AFTER_MS = 5 * SECOND;

export function isWatched({ watchedUntil }: Instance, now: Date): boolean {
  return watchedUntil !== null && watchedUntil > now;
}

export async function markWatched({ db, clock, rests }: Uses<"rests">, ids: number[]): Promise<void> {
  const watchedUntil = later(clock.now(), LEASE_MS);
  const isDue = or(isNull(instances.watchedUntil), lt(instances.watchedUntil, later(watchedUntil, -RENEW_AFTER_MS)));
  // Row by row, since an update of several could deadlock with the monitor's.
  const due = await db
    .select({ id: instances.id })
    .from(instances)
    .where(and(inArray(instances.id, ids), isLive, isDue));
  for (const { id } of due) await setWatchedUntil(db, id, watchedUntil);
  await rests.noteWatched(ids);
}

const schemas = new WeakMap<Redactor, ReturnType<typeof statusSchema>>();

/** Returns false, and stores nothing, if `reported` is not a CuZK status. */
export async function saveStatus(
  services: Uses<"redact">,
  instanceId: number,
  via: "heartbeat" | "ssh",
  reported: unknown,
) {
  const { db, clock, redact } = services;
  const schema = schemas.get(redact) ?? statusSchema(redact);
  schemas.set(redact, schema);
  const status = schema.safeParse(reported).data;
  if (status) await saveReport(db, instanceId, { status, via, at: clock.now(), error: null });
  return status !== undefined;
}

export async function saveReport(db: Store["db"], instanceId: number, set: Partial<typeof cuzkStatuses.$inferInsert>) {
  await db
    .insert(cuzkStatuses)
    .values({ ...set, instanceId })
    .onConflictDoUpdate({ target: cuzkStatuses.instanceId, set });
}

export async function readReports({ db }: Store, ids: number[]): Promise<CuzkReport[]> {
  const rows = await db.select().from(cuzkStatuses).where(inArray(cuzkStatuses.instanceId, ids));
  return ids.map((id) => {
    const row = rows.find(({ instanceId }) => instanceId === id);
    const { status = null, via = null, error = null } = row ?? {};
    const hostKeyChanged = Boolean(error && row?.hostKeyChanged);
    return { id, status, at: row?.at?.toISOString() ?? null, via, error, hostKeyChanged };
  });
}
