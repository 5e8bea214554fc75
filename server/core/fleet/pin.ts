import { type Actor, appendEvent, type Store } from "../../store";
import { setPinned } from "../../store/instances";
import { who, withInstance } from "./orders";

/** The autopilot leaves a pinned instance alone. The monitor still kills it if it dies. */
export function pin(store: Store, actor: Actor, id: number, pinned: boolean): Promise<void> {
  return withInstance(store, id, async (locked, instance) => {
    if (instance.pinned === pinned) return;
    await setPinned(locked.db, id, pinned);
    const reason = `${pinned ? "Pinned" : "Unpinned"} by ${who(actor)}`;
    await appendEvent(locked, actor, { type: "note", instanceId: id, reason });
  });
}
