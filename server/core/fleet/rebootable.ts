import type { Instance } from "../../store/schema";
import { REPORTING_STATES } from "../../store/shapes/states";

/** Its container is up, and meant to stay. Pages use this too. */
export function canReboot({ state, vastId, vastStatus }: Pick<Instance, "state" | "vastId" | "vastStatus">): boolean {
  const isUp = state === "loading" ? vastStatus === "running" : REPORTING_STATES.includes(state);
  return isUp && vastId !== null && state !== "draining";
}
