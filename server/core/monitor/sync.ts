import { and, eq, inArray, isNull, or, sql } from "drizzle-orm";
import { isSimulated } from "../../lib/config";
import {
  hasId,
  hasVastIdIn,
  idsOf,
  reopenTeardown,
  saveListing,
  saveTelemetry,
  setManagerUrl,
} from "../../store/instances";
import { instances, unmanaged } from "../../store/schema";
import { publicHost } from "../../vast/public-host";
import type { VastInstance } from "../../vast/types";
import { bind } from "../fleet/bind";
import { knowsAddress, lastStart } from "../fleet/endpoints";
import type { Uses } from "../fleet/services";

type Written = { managed: boolean; facts: string; telemetry: string };

/** Copies what Vast lists into the database. It remembers what it wrote, so that a quiet fleet costs no writes. */
export function createSync(services: Uses<"config">) {
  const { db, config } = services;
  const onSimulator = isSimulated(config);
  const written = new Map<number, Written>();

  // Run for every page, and building it takes longer than running it.
  const rowsByVastId = db
    .select({
      id: instances.id,
      vastId: instances.vastId,
      teardown: instances.teardown,
      goneAt: instances.goneAt,
      managerUrl: instances.managerUrl,
      publicAddress: instances.publicAddress,
      bootedAt: instances.bootedAt,
      orderSentAt: instances.orderSentAt,
    })
    .from(instances)
    .where(hasVastIdIn(sql.placeholder("ids")))
    .prepare("instances_by_vast_id");

  async function rowsFor(listings: VastInstance[]) {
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

  function saveUnmanaged(listing: VastInstance, firstSeenAt: Date) {
    return db
      .insert(unmanaged)
      .values({ vastId: listing.id, listing, firstSeenAt })
      .onConflictDoUpdate({ target: unmanaged.vastId, set: { listing } });
  }

  return {
    async apply(listings: VastInstance[], askedAt: Date): Promise<void> {
      if (listings.length === 0) return;
      let rows = await rowsFor(listings);
      if (await bindStrangers(listings.filter((listing) => !rows.has(listing.id)))) rows = await rowsFor(listings);

      const onlyTelemetry = new Map<VastInstance, Written>();
      for (const listing of listings) {
        const row = rows.get(listing.id);
        // A page asked for before the confirmation proves nothing.
        if (row?.teardown === "confirmed" && (!row.goneAt || askedAt >= row.goneAt)) {
          await reopenTeardown(services, row.id, listing.id);
        }
        const { gpuUtil, gpuTemp, memUsedGb, diskUsedGb, ...facts } = listing;
        const current = {
          managed: row !== undefined,
          facts: JSON.stringify([row?.id, facts]),
          telemetry: [gpuUtil, gpuTemp, memUsedGb, diskUsedGb].join(),
        };
        const last = written.get(listing.id);
        // After a start, even the same address is news.
        const isAwaited = row && !knowsAddress(row) && askedAt > lastStart(row);
        if (current.facts !== last?.facts || isAwaited) {
          const host = publicHost(listing.network.ip, onSimulator);
          await (row ? saveListing(db, row.id, listing, askedAt, host) : saveUnmanaged(listing, askedAt));
          // For a rental that was made by hand, or before addresses were kept.
          if (row && !row.managerUrl && listing.managerUrl) {
            await setManagerUrl(db, and(hasId(row.id), isNull(instances.managerUrl)), listing.managerUrl);
          }
          written.set(listing.id, current);
        } else if (row && current.telemetry !== last.telemetry) onlyTelemetry.set(listing, current);
      }
      await saveTelemetry(db, [...onlyTelemetry.keys()]);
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
      // One that was adopted and let go between two listings has lost its row here.
      const stored = new Set(rows.map((row) => row.vastId));
      for (const [vastId, { managed }] of written) {
        if (!isPresent(vastId) || (!managed && !stored.has(vastId))) written.delete(vastId);
      }
    },
  };
}
