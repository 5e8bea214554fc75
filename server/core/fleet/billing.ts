import type { Instance } from "../../store/schema";
import { REPORTING_STATES } from "../../store/shapes/states";
import { isDown, type VastInstance } from "../../vast/types";

export const BILLED_COLUMNS = ["state", "teardown", "pendingOrder", "vastStatus", "dphTotal", "dphStorage"] as const;
export type Billable = Pick<Instance, (typeof BILLED_COLUMNS)[number]>;

/** A stop lowers the price only once Vast shows it. */
const isHalted = (meantToStop: boolean, vastStatus: string | null) => meantToStop && isDown(vastStatus);

/** The most that Vast may be charging for an instance now. Caps and pages go by this. */
export function billedDph({ state, teardown, pendingOrder, vastStatus, dphTotal, dphStorage }: Billable): number {
  if (teardown === "confirmed") return 0;
  return isHalted(state === "stopped" && pendingOrder === null, vastStatus) ? dphStorage : dphTotal;
}

/** The same for a rental that has no row. Null if Vast lists no price. */
export function listedDph({ status, intendedStatus, dphTotal, dphStorage }: VastInstance): number | null {
  return isHalted(intendedStatus === "stopped", status) ? dphStorage : dphTotal;
}

const NOT_STARTED: readonly (string | null)[] = [null, "loading", "created"];

export type Metered = Pick<Instance, "state" | "vastStatus" | "dphTotal" | "dphStorage" | "runnerId">;

/** What Vast is most likely charging, for the ledger. It goes by its own status, and one that we do not know bills in full. */
export function likelyDph({ state, vastStatus, dphTotal, dphStorage, runnerId }: Metered) {
  if (vastStatus === "offline") return { isUp: false, compute: 0, disk: 0 };
  // A worker's report can come before the listing that shows its container up.
  const hasReported = REPORTING_STATES.includes(state) || (state === "killed" && runnerId !== null);
  const isUp = NOT_STARTED.includes(vastStatus) ? hasReported : !isDown(vastStatus);
  return { isUp, compute: isUp ? Math.max(0, dphTotal - dphStorage) : 0, disk: dphStorage };
}
