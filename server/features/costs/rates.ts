import { currentRate } from "../../core/fleet/summary";
import type { Instance, Loss, Rates } from "../../store/schema";
import { KILL_KINDS } from "../../store/shapes/kill-codes";
import type { State } from "../../store/shapes/states";
import { isDown } from "../../vast/types";

type Billed = Pick<
  Instance,
  "state" | "vastStatus" | "dphTotal" | "dphStorage" | "measuredRate" | "benchRate" | "runnerId"
>;

const NOT_STARTED: readonly (string | null)[] = [null, "loading", "created"];
const REPORTING: readonly State[] = ["registered", "params_done", "bench_done", "running", "draining"];

/** Vast bills by its own status, whatever we have ordered. A status that we do not know is taken to bill in full. */
export function ratesOf(instance: Billed): Rates {
  const { state, vastStatus, dphTotal, dphStorage } = instance;
  if (vastStatus === "offline") return { compute: 0, disk: 0, stoppedDisk: 0, working: 0, units: 0 };
  // A worker's report can come before the listing that shows its container up.
  const hasReported = REPORTING.includes(state) || (state === "killed" && instance.runnerId !== null);
  const isUp = NOT_STARTED.includes(vastStatus) ? hasReported : !isDown(vastStatus);
  const isWorking = isUp && state === "running";
  return {
    compute: isUp ? Math.max(0, dphTotal - dphStorage) : 0,
    disk: dphStorage,
    stoppedDisk: state === "stopped" && !isUp ? dphStorage : 0,
    working: isWorking ? 1 : 0,
    units: isWorking ? (currentRate(instance) ?? 0) : 0,
  };
}

/** Why all that an instance cost was wasted, if it was: it failed without ever having worked. */
export function lossOf({
  origin,
  killCode,
  provenAt,
}: Pick<Instance, "origin" | "killCode" | "provenAt">): Loss | null {
  if (!killCode || provenAt || origin === "adopted") return null;
  if (killCode === "benchmark") return "failed_benchmark";
  const { failure, health } = KILL_KINDS[killCode];
  return failure || health || killCode === "not_started" ? "failed_boot" : null;
}
