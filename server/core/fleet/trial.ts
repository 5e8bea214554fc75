import type { Instance } from "../../store/schema";
import type { Update } from "../../store/shapes/rollouts";

type Tried = Pick<Instance, "trial">;

export const updateOf = ({ trial }: Tried): Update | null => (trial?.role === "update" ? trial : null);

/** Should its job fail now, the rollout puts its old commands back, so it is not killed for that and keeps its disk. */
export function canBeUndone(row: Tried & Pick<Instance, "revision">): boolean {
  const update = updateOf(row);
  return update !== null && (!update.undoing || row.revision !== update.to);
}

/** Its failure says nothing of its host, or of the revision that the rest of the fleet runs. */
export const isOnTrial = ({ trial }: Tried) => trial !== null && !(trial.role === "replacement" && trial.passed);

/** It works or is on its way to, so there is something for a replacement to take over. */
export const isInService = ({ state }: Pick<Instance, "state">) =>
  state !== "killed" && state !== "stopped" && state !== "draining";
