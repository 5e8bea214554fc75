import { isDeepStrictEqual } from "node:util";
import { gt, type SQL, sql } from "drizzle-orm";
import { type InstanceView, isListed, LISTED_AFTER_DEATH_MS, toView, VIEW_COLUMNS } from "../../core/fleet/view";
import { later, msBetween, SECOND } from "../../lib/clock";
import { anyOf, type Store } from "../../store";
import { scanInstances } from "../../store/instances";
import { instances } from "../../store/schema";
import { type FleetPatch, TELEMETRY_FIELDS, type TelemetryRow } from "./protocol";

/** A write can commit a little after the time that it carries. */
const OVERLAP_MS = 3 * SECOND;
const COLUMNS = [...VIEW_COLUMNS, "updatedAt"] as const;
const isTelemetry = (field: string) => (TELEMETRY_FIELDS as readonly string[]).includes(field);

export function changedFields<Value extends object>(before: Value, after: Value): Partial<Value> {
  const entries = Object.entries(after).filter(
    ([field, value]) =>
      before[field as keyof Value] !== value && !isDeepStrictEqual(before[field as keyof Value], value),
  );
  return Object.fromEntries(entries) as Partial<Value>;
}

export type FleetMirror = Awaited<ReturnType<typeof mirrorFleet>>;

/** This process's copy of what dashboards show, kept so that it can tell them only what changed. */
export async function mirrorFleet({ db, clock }: Store) {
  const databaseNow = async () => {
    const [row] = await db
      .select({ now: sql`clock_timestamp()`.mapWith(instances.updatedAt) })
      .from(sql`(select) as once`);
    return row?.now ?? new Date(0);
  };
  let scannedAt = await databaseNow();
  const mirrored = new Map<number, { view: InstanceView; updatedAt: number }>();
  /** Longest-waiting first. */
  const unsentTelemetry = new Set<number>();

  function isExpired({ teardown, killedAt }: InstanceView): boolean {
    return (
      teardown === "confirmed" &&
      killedAt !== null &&
      msBetween(new Date(killedAt), clock.now()) >= LISTED_AFTER_DEATH_MS
    );
  }

  async function absorb(where: SQL | undefined): Promise<FleetPatch["changed"]> {
    const rows = await scanInstances(db, COLUMNS, where);
    return rows.flatMap((row) => {
      const view = toView(row);
      const before = mirrored.get(row.id)?.view;
      if (!before && isExpired(view)) return [];
      mirrored.set(row.id, { view, updatedAt: row.updatedAt.getTime() });
      if (!before) return [view];
      const changed = changedFields(before, view);
      if (!Object.keys(changed).every(isTelemetry)) return [{ ...changed, id: row.id }];
      if (Object.keys(changed).length > 0) unsentTelemetry.add(row.id);
      return [];
    });
  }

  async function reload(ids: number[]): Promise<FleetPatch["changed"]> {
    return ids.length === 0 ? [] : absorb(sql`id = ${anyOf(ids)}`);
  }

  await absorb(isListed(clock.now()));
  return {
    view: (id: number) => mirrored.get(id)?.view,
    views: () => [...mirrored.values()].map(({ view }) => view),
    reload,

    /** Finds the changes that have no event: heartbeats, warnings, and what Vast lists. */
    async scan(): Promise<FleetPatch> {
      const now = await databaseNow();
      const recent = await db
        .select({ id: instances.id, updatedAt: instances.updatedAt })
        .from(instances)
        .where(gt(instances.updatedAt, later(scannedAt, -OVERLAP_MS)));
      const unseen = recent.filter(({ id, updatedAt }) => mirrored.get(id)?.updatedAt !== updatedAt.getTime());
      const changed = await reload(unseen.map(({ id }) => id));
      scannedAt = now;
      const removed = [...mirrored.values()].filter(({ view }) => isExpired(view)).map(({ view }) => view.id);
      for (const id of removed) mirrored.delete(id);
      return { changed, removed };
    },

    takeTelemetry(maxRows: number): TelemetryRow[] {
      return [...unsentTelemetry].slice(0, maxRows).flatMap((id): TelemetryRow[] => {
        unsentTelemetry.delete(id);
        const view = mirrored.get(id)?.view;
        const compact = (value: number | null) => (value === null ? null : Number(value.toPrecision(4)));
        return view ? [[id, ...TELEMETRY_FIELDS.map((field) => compact(view[field]))]] : [];
      });
    },
  };
}
