import { clearCondition } from "../../store/conditions";
import type { Store } from "../../store/db/database";
import { exclusively } from "../../store/events/append";
import { releaseWarned } from "../../store/instances/intended";
import type { Actor } from "../../store/shapes/events";

/** Lets the monitor judge the held instances, each after a fresh look. Returns how many there are. */
export function releaseHold(store: Store, actor: Actor): Promise<number> {
  return exclusively(store, async (locked) => {
    if (!(await clearCondition(locked, { kind: "hold" }, actor))) return 0;
    return (await releaseWarned(locked)).length;
  });
}
