import { type Actor, clearCondition, exclusively, type Store } from "../../store";
import { releaseWarned } from "../../store/instances";

/** Lets the monitor judge the held instances, each after a fresh look. Returns how many there are. */
export function releaseHold(store: Store, actor: Actor): Promise<number> {
  return exclusively(store, async (locked) => {
    if (!(await clearCondition(locked, { kind: "hold" }, actor))) return 0;
    return (await releaseWarned(locked)).length;
  });
}
