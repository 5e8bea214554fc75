import { and, eq, type SQL } from "drizzle-orm";
import { appendEvent, exclusively, type Store } from "../events/append";
import { instances } from "../schema";
import { MONITOR } from "../shapes/events";
import { isTearingDown } from "./read";

/** Ends the pending teardowns that match `where`. From here on they no longer count as spend. */
export function confirmTeardowns(store: Store, where: SQL | undefined): Promise<void> {
  return exclusively(store, async (locked) => {
    const confirmed = await locked.db
      .update(instances)
      .set({ teardown: "confirmed", goneAt: locked.clock.now(), lastError: null })
      .where(and(isTearingDown, where))
      .returning({ instanceId: instances.id, vastId: instances.vastId });
    for (const { instanceId, vastId } of confirmed) {
      const reason = vastId === null ? "Nothing was rented" : `Vast confirms that instance ${vastId} is gone`;
      await appendEvent(locked, MONITOR, { type: "teardown", instanceId, status: "confirmed", reason });
    }
  });
}

export function reopenTeardown(store: Store, instanceId: number, vastId: number): Promise<void> {
  return exclusively(store, async (locked) => {
    const reopened = await locked.db
      .update(instances)
      .set({ teardown: "pending", destroyAcceptedAt: null, goneAt: null, attempts: 0, nextAttemptAt: null })
      .where(and(eq(instances.id, instanceId), eq(instances.teardown, "confirmed")))
      .returning({ id: instances.id });
    if (reopened.length === 0) return;
    const reason = `Vast instance ${vastId} showed up after its kill, and will be destroyed`;
    await appendEvent(locked, MONITOR, { type: "teardown", instanceId, status: "reopened", reason });
  });
}
