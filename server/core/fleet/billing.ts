import type { Instance } from "../../store/schema";
import { isDown } from "../../vast/types";

export const BILLED_COLUMNS = ["state", "teardown", "pendingOrder", "vastStatus", "dphTotal", "dphStorage"] as const;
export type Billable = Pick<Instance, (typeof BILLED_COLUMNS)[number]>;

/** The most that Vast may be charging for an instance now. A stop or a kill lowers it only once Vast shows it. */
export function billedDph(instance: Billable): number {
  if (instance.teardown === "confirmed") return 0;
  const halted = instance.state === "stopped" && instance.pendingOrder === null && isDown(instance.vastStatus);
  return halted ? instance.dphStorage : instance.dphTotal;
}
