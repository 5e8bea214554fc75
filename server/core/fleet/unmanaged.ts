import { asc } from "drizzle-orm";
import { later, MINUTE } from "../../lib/clock";
import { type Unmanaged, unmanaged } from "../../store/schema";
import { listedDph } from "./billing";
import { labelledBy } from "./labels";
import type { Uses } from "./services";

const TIME_TO_REGISTER_MS = 15 * MINUTE;

export interface UnmanagedView {
  vastId: number;
  label: string | null;
  /** Whose manager label it carries, if any. `ours` means that its row was lost, as after a restore. */
  labelledBy: "ours" | "another manager" | null;
  vastStatus: string | null;
  image: string | null;
  gpuName: string | null;
  numGpus: number | null;
  billedDph: number | null;
  /** From when `reapUnregistered` would destroy it. Null if it never would. */
  reapableAt: string | null;
}

/** From when `reapUnregistered` may destroy a rental. Never, if a manager rented it: ours is adopted, another's left. */
export function reapableAt(installationId: string, { listing, firstSeenAt }: Unmanaged): Date | null {
  if (labelledBy(installationId, listing.label)) return null;
  return later(listing.startedAt === null ? firstSeenAt : new Date(listing.startedAt), TIME_TO_REGISTER_MS);
}

export async function listUnmanaged({ db, installationId }: Uses<"installationId">): Promise<UnmanagedView[]> {
  const rows = await db.select().from(unmanaged).orderBy(asc(unmanaged.vastId));
  return rows.map((row) => {
    const { label, status, image, gpuName, numGpus } = row.listing;
    return {
      vastId: row.vastId,
      label,
      labelledBy: labelledBy(installationId, label),
      vastStatus: status,
      image,
      gpuName,
      numGpus,
      billedDph: listedDph(row.listing),
      reapableAt: reapableAt(installationId, row)?.toISOString() ?? null,
    };
  });
}
