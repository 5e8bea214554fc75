import { DAY, HOUR, MINUTE, msBetween } from "../../../lib/clock";
import type { Instance } from "../../../store/schema";
import { KILL_KINDS, NOT_SENT } from "../../../store/shapes/kill-codes";

export const LOSS_MEMORY_MS = 72 * HOUR;
const AVOID_DEGRADED_MS = DAY;
/** For rentals that fell through without a mark on the machine's record. Without it they would repeat at once. */
const AVOID_UNRENTABLE_MS = 30 * MINUTE;
const UNRENTABLE = ["not_rented", "not_started", "over_cap", "outbid"];

export type Death = Pick<Instance, "machineId" | "killCode" | "killedAt" | "provenAt" | "degraded" | "failureCause">;

/** What the instances that ended within `LOSS_MEMORY_MS` say about the next ones. */
export function lessonsOf(dead: readonly Death[], now: Date) {
  const lostAtMs: number[] = [];
  const avoidedMachines = new Set<number | null>();
  for (const row of dead) {
    if (!row.killedAt || !row.killCode || row.failureCause === NOT_SENT) continue;
    const age = msBetween(row.killedAt, now);
    const lost = row.degraded || row.killCode === "outbid" || KILL_KINDS[row.killCode].health;
    if (row.provenAt && lost) lostAtMs.push(row.killedAt.getTime());
    if ((row.degraded && age < AVOID_DEGRADED_MS) || (UNRENTABLE.includes(row.killCode) && age < AVOID_UNRENTABLE_MS)) {
      avoidedMachines.add(row.machineId);
    }
  }
  return { lostAtMs, avoidedMachines };
}
