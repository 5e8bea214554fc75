import { and, isNotNull, sql } from "drizzle-orm";
import { dateOf } from "../../lib/clock";
import type { VastInstance } from "../../vast/types";
import type { Db, Store } from "../db/database";
import { LOCK_EVENT_LOG } from "../events/append";
import { instances, type Shown } from "../schema";
import { hasId, isLive, isUnsent } from "./read";
import { writerOf } from "./write";

const write = writerOf<Shown>();

/** The columns that Vast's listing is the authority on. What it leaves out keeps its value. */
export function columnsFrom(listing: VastInstance) {
  const { machineId, hostId, gpuName, numGpus, location, diskGb, dphTotal, dphStorage } = listing;
  const stable = { machineId, hostId, gpuName, numGpus, location, diskGb, dphTotal, dphStorage };
  return {
    ...(Object.fromEntries(Object.entries(stable).filter(([, value]) => value !== null)) as {
      [Column in keyof typeof stable]?: NonNullable<(typeof stable)[Column]>;
    }),
    endsAt: dateOf(listing.endsAt),
    vastStatus: listing.status,
    vastMessage: listing.message,
    hardware: listing.hardware,
    network: listing.network,
    gpuUtil: listing.gpuUtil,
    gpuTemp: listing.gpuTemp,
    memUsedGb: listing.memUsedGb,
  };
}

export function saveListing(db: Db, id: number, listing: VastInstance, askedAt: Date, host: string | null) {
  // A price above the quote keeps it, for the decide step to check against the cap.
  const quoteIfPassed = sql`case when ${instances.quotedDph} + 1e-6 < ${listing.dphTotal} then ${instances.quotedDph} end`;
  return write(db, hasId(id), {
    ...columnsFrom(listing),
    publicAddress: { host, askedAt: askedAt.getTime() },
    lastGpuTemp: listing.gpuTemp ?? undefined,
    lastDiskUsedGb: listing.diskUsedGb ?? undefined,
    firstListedAt: sql`coalesce(${instances.firstListedAt}, ${askedAt.toISOString()})`,
    quotedDph: listing.dphTotal === null ? undefined : quoteIfPassed,
  });
}

export async function saveTelemetry(db: Db, listings: VastInstance[]): Promise<void> {
  if (listings.length === 0) return;
  const readings = listings.map(({ id, gpuUtil: util, gpuTemp: temp, memUsedGb: mem, diskUsedGb: disk }) => ({
    id,
    util,
    temp,
    mem,
    disk,
  }));
  // Whatever locks several rows takes the event log first, so that two such writers cannot deadlock.
  await db.execute(sql`
    update ${instances} set gpu_util = util, gpu_temp = temp, mem_used_gb = mem, updated_at = clock_timestamp(),
      last_gpu_temp = coalesce(temp, last_gpu_temp), last_disk_used_gb = coalesce(disk, last_disk_used_gb)
    from json_to_recordset(${JSON.stringify(readings)}::text::json)
      as reading(id bigint, util float8, temp float8, mem float8, disk float8)
    where ${LOCK_EVENT_LOG} and vast_id = reading.id`);
}

export const saveQuote = ({ db, clock }: Store, id: number, dph: number) =>
  write(db, and(hasId(id), isUnsent), { dphTotal: dph, quotedDph: dph, quotedAt: clock.now() });

/** The listed price has been checked, and stands from now on. */
export const dropQuote = (db: Db, id: number) => write(db, hasId(id), { quotedDph: null });

export const saveVastId = (db: Db, id: number, vastId: number) => write(db, hasId(id), { vastId });

export const forgetVastId = (db: Db, id: number) => write(db, hasId(id), { vastId: null, vastStatus: null });

export const saveContractEnd = (db: Db, id: number, endsAt: Date) => write(db, hasId(id), { endsAt });

/** After a restore: any of them may be another tenant's by now. */
export const forgetAddresses = (db: Db) =>
  write(db, and(isLive, isNotNull(instances.publicAddress)), { publicAddress: null });

/** For the demo, whose Vast starts afresh. */
export const forgetVastIds = (db: Db) => write(db, undefined, { vastId: null });
