import { eq } from "drizzle-orm";
import { appendEvent, type Store } from "../../store/events/append";
import { instances } from "../../store/schema";
import type { Actor } from "../../store/shapes/events";
import { who, withInstance } from "./orders";

/** The autopilot leaves a pinned instance alone. The monitor still kills it if it dies. */
export function pin(store: Store, actor: Actor, id: number, pinned: boolean): Promise<void> {
  return withInstance(store, id, async (locked, instance) => {
    if (instance.pinned === pinned) return;
    await locked.db.update(instances).set({ pinned }).where(eq(instances.id, id));
    const reason = `${pinned ? "Pinned" : "Unpinned"} by ${who(actor)}`;
    await appendEvent(locked, actor, { type: "note", instanceId: id, reason });
  });
}
