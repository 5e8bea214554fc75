import { and, eq, inArray, isNull, or, sql } from "drizzle-orm";
import { msBetween, SECOND } from "../../lib/clock";
import { isSimulated } from "../../lib/config";
import { anyOf } from "../../store";
import { hasId, reopenTeardown, saveListing, saveTelemetry, scanInstances, setManagerUrl } from "../../store/instances";
import { instances, unmanaged } from "../../store/schema";
import { publicHost } from "../../vast/public-host";
import type { VastInstance } from "../../vast/types";
import { bind } from "../fleet/bind";
import { knowsAddress, lastStart } from "../fleet/endpoints";
import type { Uses } from "../fleet/services";

type Print = { facts: string; telemetry: string };
type Written = Print & { rowId: number | undefined };
type Sighting = Print & { listing: VastInstance; askedAt: Date };

/** A listing that shows nothing new waits this long for others, to share their statements. */
const LONGEST_WAIT_MS = 5 * SECOND;

const ROW_COLUMNS = [
  "id",
  "vastId",
  "teardown",
  "goneAt",
  "managerUrl",
  "publicAddress",
  "bootedAt",
  "orderSentAt",
] as const;

function sightingOf(listing: VastInstance, askedAt: Date): Sighting {
  const { gpuUtil, gpuTemp, memUsedGb, diskUsedGb, ...facts } = listing;
  return {
    listing,
    askedAt,
    facts: JSON.stringify(facts),
    telemetry: [gpuUtil, gpuTemp, memUsedGb, diskUsedGb].join(),
  };
}

/** Copies what Vast lists into the database. It remembers what it wrote, so that a quiet fleet costs no writes. */
export function createSync(services: Uses<"config">, isLatest: (listing: VastInstance) => boolean) {
  const { db, config } = services;
  const onSimulator = isSimulated(config);
  const written = new Map<number, Written>();

  const waiting: Sighting[] = [];

  async function rowsFor(listings: VastInstance[]) {
    const rows = await scanInstances(db, ROW_COLUMNS, sql`vast_id = ${anyOf(listings.map(({ id }) => id))}`);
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
    const unbound = await db
      .select({
        id: instances.id,
        label: instances.label,
        tokenHash: instances.tokenHash,
        machineId: instances.machineId,
      })
      .from(instances)
      .where(and(isNull(instances.vastId), or(byLabel, byToken)));
    for (const row of unbound) {
      // Labels and variables can be copied to another rental, which would be on another machine.
      const match = strangers.find(
        ({ label, tokenHash, machineId }) =>
          (label === row.label || (tokenHash !== null && tokenHash === row.tokenHash)) &&
          (machineId ?? row.machineId) === row.machineId,
      );
      if (match) await bind(services, row.id, { vastId: match.id, tokenHash: match.tokenHash });
    }
    return unbound.length > 0;
  }

  function saveUnmanaged(listing: VastInstance, firstSeenAt: Date) {
    return db
      .insert(unmanaged)
      .values({ vastId: listing.id, listing, firstSeenAt })
      .onConflictDoUpdate({ target: unmanaged.vastId, set: { listing } });
  }

  async function save(sightings: Sighting[]): Promise<void> {
    if (sightings.length === 0) return;
    const listings = sightings.map(({ listing }) => listing);
    let rows = await rowsFor(listings);
    if (await bindStrangers(listings.filter((listing) => !rows.has(listing.id)))) rows = await rowsFor(listings);

    const onlyTelemetry = new Map<VastInstance, Written>();
    for (const { listing, askedAt, facts, telemetry } of sightings) {
      // Another read has shown it since.
      if (!isLatest(listing)) continue;
      const row = rows.get(listing.id);
      // A page asked for before the confirmation proves nothing.
      if (row?.teardown === "confirmed" && (!row.goneAt || askedAt >= row.goneAt)) {
        await reopenTeardown(services, row.id, listing.id);
      }
      const last = written.get(listing.id);
      const current = { rowId: row?.id, facts, telemetry };
      // After a start, even the same address is news.
      const isAwaited = row && !knowsAddress(row) && askedAt > lastStart(row);
      if (facts !== last?.facts || row?.id !== last.rowId || isAwaited) {
        const host = publicHost(listing.network.ip, onSimulator);
        await (row ? saveListing(db, row.id, listing, askedAt, host) : saveUnmanaged(listing, askedAt));
        // For a rental that was made by hand, or before addresses were kept.
        if (row && !row.managerUrl && listing.managerUrl) {
          await setManagerUrl(db, and(hasId(row.id), isNull(instances.managerUrl)), listing.managerUrl);
        }
        written.set(listing.id, current);
      } else if (row && telemetry !== last.telemetry) onlyTelemetry.set(listing, current);
    }
    await saveTelemetry(db, [...onlyTelemetry.keys()]);
    for (const [listing, current] of onlyTelemetry) written.set(listing.id, current);
  }

  /** Call it when a read has ended, however it did. */
  const flush = () => save(waiting.splice(0));

  return {
    flush,

    /** What is new is saved at once. */
    async apply(listings: VastInstance[], askedAt: Date): Promise<void> {
      const oldest = waiting[0]?.askedAt ?? askedAt;
      const sightings = listings.map((listing) => sightingOf(listing, askedAt));
      const hasNews = sightings.some(({ listing, facts }) => facts !== written.get(listing.id)?.facts);
      waiting.push(...sightings);
      if (hasNews || msBetween(oldest, askedAt) >= LONGEST_WAIT_MS) await flush();
    },

    /** After a whole listing: drops what is no longer there, or is managed by now. */
    async keepOnly(isPresent: (vastId: number) => boolean): Promise<void> {
      const rows = await db
        .select({ vastId: unmanaged.vastId, managedAs: instances.id })
        .from(unmanaged)
        .leftJoin(instances, eq(instances.vastId, unmanaged.vastId));
      const stale = rows.filter((row) => row.managedAs !== null || !isPresent(row.vastId)).map((row) => row.vastId);
      if (stale.length > 0) await db.delete(unmanaged).where(inArray(unmanaged.vastId, stale));
      // One that was adopted and let go between two listings has lost its row here.
      const stored = new Set(rows.map((row) => row.vastId));
      for (const [vastId, { rowId }] of written) {
        if (!isPresent(vastId) || (rowId === undefined && !stored.has(vastId))) written.delete(vastId);
      }
    },
  };
}
