import { dateOf } from "../../lib/clock";
import type { VastInstance } from "../../vast/types";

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
