import { asc } from "drizzle-orm";
import { dateOf, later, MINUTE } from "../../lib/clock";
import { unmanaged } from "../../store/schema";
import { listedDph } from "./billing";
import { labelledBy } from "./labels";
import { letGoRecord } from "./let-go";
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

/** Each unmanaged rental, and from when reaping may destroy it: never, if a manager rented it or it was let go. */
export async function readUnmanaged({ db, installationId }: Uses<"installationId">) {
  const rows = await db.select().from(unmanaged).orderBy(asc(unmanaged.vastId));
  const letGo = rows.length > 0 ? (await letGoRecord.read(db))?.vastIds : [];
  return rows.map((row) => {
    const { label, startedAt } = row.listing;
    const owner = labelledBy(installationId, label);
    const dueAt = later(dateOf(startedAt) ?? row.firstSeenAt, TIME_TO_REGISTER_MS);
    return { ...row, owner, reapableAt: owner || letGo?.includes(row.vastId) ? null : dueAt };
  });
}

export async function listUnmanaged(services: Uses<"installationId">): Promise<UnmanagedView[]> {
  return (await readUnmanaged(services)).map(({ vastId, listing, owner, reapableAt }) => {
    const { label, status, image, gpuName, numGpus } = listing;
    return {
      vastId,
      label,
      labelledBy: owner,
      vastStatus: status,
      image,
      gpuName,
      numGpus,
      billedDph: listedDph(listing),
      reapableAt: reapableAt?.toISOString() ?? null,
    };
  });
}
