import { and, eq, inArray, isNull, or, type Placeholder, sql } from "drizzle-orm";
import { LOCK_EVENT_LOG } from "../../store/events/append";
import { reopenTeardown } from "../../store/instances/intended";
import { columnsFrom } from "../../store/instances/shown";
import { instances, unmanaged } from "../../store/schema";
import type { VastInstance } from "../../vast/types";
import { bind } from "../fleet/bind";
import type { Services } from "../services";

type Listed = Pick<typeof instances.$inferSelect, "id" | "vastId" | "teardown" | "goneAt">;

const idsOf = (listings: VastInstance[]) => `{${listings.map((listing) => listing.id)}}`;
const hasVastIdIn = (ids: string | Placeholder) => sql`${instances.vastId} = any(${ids}::text::bigint[])`;

/** Copies what Vast lists into the database. It remembers what it wrote, so that a quiet fleet costs no writes. */
export function createSync(services: Services) {
  const { db } = services;
  const written = new Map<number, { facts: string; telemetry: string }>();

  // Run for every page, and building it takes longer than running it.
  const rowsByVastId = db
    .select({ id: instances.id, vastId: instances.vastId, teardown: instances.teardown, goneAt: instances.goneAt })
    .from(instances)
    .where(hasVastIdIn(sql.placeholder("ids")))
    .prepare("instances_by_vast_id");

  async function rowsFor(listings: VastInstance[]): Promise<Map<number | null, Listed>> {
    const rows = await rowsByVastId.execute({ ids: idsOf(listings) });
    return new Map(rows.map((row) => [row.vastId, row]));
  }

  /** Finds rows that have no Vast id yet, by our label or, should that be lost, by the token that we gave it. */
  async function bindStrangers(strangers: VastInstance[]): Promise<boolean> {
    if (strangers.length === 0) return false;
    const byLabel = inArray(
      instances.label,
      strangers.flatMap((listing) => listing.label ?? []),
    );
    const byToken = inArray(
      instances.tokenHash,
      strangers.flatMap((listing) => listing.tokenHash ?? []),
    );
    const waiting = await db
      .select({
        id: instances.id,
        label: instances.label,
        tokenHash: instances.tokenHash,
        machineId: instances.machineId,
      })
      .from(instances)
      .where(and(isNull(instances.vastId), or(byLabel, byToken)));
    for (const row of waiting) {
      // Labels and variables can be copied to another rental, which would be on another machine.
      const match = strangers.find(
        ({ label, tokenHash, machineId }) =>
          (label === row.label || (tokenHash !== null && tokenHash === row.tokenHash)) &&
          (machineId ?? row.machineId) === row.machineId,
      );
      if (match) await bind(services, row.id, { vastId: match.id, tokenHash: match.tokenHash });
    }
    return waiting.length > 0;
  }

  async function writeFacts(row: Listed | undefined, listing: VastInstance, askedAt: Date) {
    if (!row) {
      await db
        .insert(unmanaged)
        .values({ vastId: listing.id, listing, firstSeenAt: askedAt })
        .onConflictDoUpdate({ target: unmanaged.vastId, set: { listing } });
      return;
    }
    await db
      .update(instances)
      .set({
        ...columnsFrom(listing),
        firstListedAt: sql`coalesce(${instances.firstListedAt}, ${askedAt.toISOString()})`,
        // A price above the quote keeps it, for the decide step to check against the cap.
        quotedDph:
          listing.dphTotal === null
            ? undefined
            : sql`case when ${instances.quotedDph} + 1e-6 < ${listing.dphTotal} then ${instances.quotedDph} end`,
      })
      .where(eq(instances.id, row.id));
  }

  async function writeTelemetry(listings: VastInstance[]) {
    if (listings.length === 0) return;
    const readings = listings.map(({ id, gpuUtil, gpuTemp, memUsedGb }) => ({
      id,
      util: gpuUtil,
      temp: gpuTemp,
      mem: memUsedGb,
    }));
    // Whatever locks several rows takes the event log first, so that two such writers cannot deadlock.
    await db.execute(sql`
      update ${instances} set gpu_util = util, gpu_temp = temp, mem_used_gb = mem, updated_at = clock_timestamp()
      from json_to_recordset(${JSON.stringify(readings)}::text::json) as reading(id bigint, util float8, temp float8, mem float8)
      where ${LOCK_EVENT_LOG} and vast_id = reading.id and ${hasVastIdIn(idsOf(listings))}`);
  }

  return {
    async apply(listings: VastInstance[], askedAt: Date): Promise<void> {
      if (listings.length === 0) return;
      let rows = await rowsFor(listings);
      if (await bindStrangers(listings.filter((listing) => !rows.has(listing.id)))) rows = await rowsFor(listings);

      const onlyTelemetry = new Map<VastInstance, { facts: string; telemetry: string }>();
      for (const listing of listings) {
        const row = rows.get(listing.id);
        // A page asked for before the confirmation proves nothing.
        if (row?.teardown === "confirmed" && (!row.goneAt || askedAt >= row.goneAt)) {
          await reopenTeardown(services, row.id, listing.id);
        }
        const { gpuUtil, gpuTemp, memUsedGb, ...facts } = listing;
        const current = { facts: JSON.stringify([row?.id, facts]), telemetry: `${gpuUtil} ${gpuTemp} ${memUsedGb}` };
        const last = written.get(listing.id);
        if (current.facts !== last?.facts) {
          await writeFacts(row, listing, askedAt);
          written.set(listing.id, current);
        } else if (row && current.telemetry !== last.telemetry) onlyTelemetry.set(listing, current);
      }
      await writeTelemetry([...onlyTelemetry.keys()]);
      for (const [listing, current] of onlyTelemetry) written.set(listing.id, current);
    },

    /** After a whole listing: drops what is no longer there, or is managed by now. */
    async keepOnly(isPresent: (vastId: number) => boolean): Promise<void> {
      const rows = await db
        .select({ vastId: unmanaged.vastId, managedAs: instances.id })
        .from(unmanaged)
        .leftJoin(instances, eq(instances.vastId, unmanaged.vastId));
      const stale = rows.filter((row) => row.managedAs !== null || !isPresent(row.vastId)).map((row) => row.vastId);
      if (stale.length > 0) await db.delete(unmanaged).where(inArray(unmanaged.vastId, stale));
      for (const vastId of written.keys()) if (!isPresent(vastId)) written.delete(vastId);
    },
  };
}
