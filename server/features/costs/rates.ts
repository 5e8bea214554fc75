import { likelyDph, type Metered } from "../../core/fleet/billing";
import { sum } from "../../lib/sum";
import type { Instance, Loss, Rates } from "../../store/schema";
import { KILL_KINDS } from "../../store/shapes/kill-codes";

export function ratesOf(instance: Metered & Pick<Instance, "counted" | "benchRate">): Rates {
  const { isUp, compute, disk } = likelyDph(instance);
  const working = isUp && instance.state === "running" ? [instance] : [];
  const stoppedDisk = instance.state === "stopped" && !isUp ? disk : 0;
  const units = instance.counted === null ? sum(working, ({ benchRate }) => benchRate) : 0;
  return { compute, disk, stoppedDisk, working: working.length, units };
}

/** Why all that an instance cost was wasted, if it was: it failed without ever having worked. */
export function lossOf(instance: Pick<Instance, "origin" | "killCode" | "provenAt" | "stateCause">): Loss | null {
  const { origin, killCode, provenAt, stateCause } = instance;
  if (!killCode || provenAt || origin === "adopted") return null;
  if (killCode === "benchmark") return "failed_benchmark";
  const { failure, health } = KILL_KINDS[killCode];
  return failure || health || killCode === "not_started" || stateCause === "no_work" ? "failed_boot" : null;
}
