import { eq } from "drizzle-orm";
import { msBetween, SECOND } from "../../lib/clock";
import { exclusively, MONITOR, readSettings } from "../../store";
import { findInstance } from "../../store/instances";
import { instances } from "../../store/schema";
import { takeOver } from "../fleet/adopt";
import type { Uses } from "../fleet/services";
import { readUnmanaged } from "../fleet/unmanaged";
import type { Knowledge } from "./knowledge";

/** Destroys unmanaged rentals that never registered, by giving each a row that is already killed. */
export async function reapUnregistered(services: Uses<"installationId">, { tracks, blind }: Knowledge): Promise<void> {
  if (blind) return;
  for (const row of await readUnmanaged(services)) {
    const dueAt = row.reapableAt;
    const seenAt = tracks.get(row.vastId)?.seenAt;
    if (!dueAt || !seenAt || seenAt < dueAt) continue;

    await exclusively(services, async (locked) => {
      // Read again: the operator may just have adopted it, or turned reaping off.
      const { reapUnregistered, graceSeconds } = await readSettings(locked.db);
      if (!reapUnregistered || msBetween(row.firstSeenAt, seenAt) < graceSeconds * SECOND) return;
      if (await findInstance(locked.db, eq(instances.vastId, row.vastId))) return;
      const reason = "It had not registered after 15 minutes, and unregistered rentals are set to be destroyed";
      const death = {
        killCode: "reaped",
        killReason: reason,
        killedAt: locked.clock.now(),
        teardown: "pending",
      } as const;
      await takeOver(locked, MONITOR, row.listing, {
        reason,
        values: { origin: "adopted", state: "killed", ...death },
      });
    });
  }
}
