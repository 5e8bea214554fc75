import { and, isNotNull } from "drizzle-orm";
import { clearCondition } from "../../store/conditions";
import { exclusively, type Store } from "../../store/events/append";
import { isLive } from "../../store/instances/read";
import { instances } from "../../store/schema";
import type { Actor } from "../../store/shapes/events";

/** Lets the monitor judge the held instances, each after a fresh look. Returns how many there are. */
export function releaseHold(store: Store, actor: Actor): Promise<number> {
  return exclusively(store, async (locked) => {
    if (!(await clearCondition(locked, { kind: "hold" }, actor))) return 0;
    const released = await locked.db
      .update(instances)
      .set({ releasedAt: locked.clock.now() })
      .where(and(isLive, isNotNull(instances.warning)))
      .returning({ id: instances.id });
    return released.length;
  });
}
