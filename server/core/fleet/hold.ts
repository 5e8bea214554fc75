import { and, gt, inArray, isNotNull, isNull, ne, or } from "drizzle-orm";
import { later, MINUTE } from "../../lib/clock";
import type { Store } from "../../store";
import { isLive, scanInstances } from "../../store/instances";
import { instances } from "../../store/schema";
import { KILL_KINDS, type KillCode } from "../../store/shapes/kill-codes";
import { forgiveFailures } from "../market/host-results";

const HOLD_WINDOW_MS = 10 * MINUTE;
const HOLD_SHARE = 0.2;
const HOLD_FLOOR = 3;

const HEALTH_CODES = (Object.keys(KILL_KINDS) as KillCode[]).filter((code) => KILL_KINDS[code].health);

export const areTooMany = (failures: number, fleet: number) => failures > Math.max(HOLD_FLOOR, HOLD_SHARE * fleet);

/** Health kills within the hold's window, other than of new workers and of those that an operator released. */
export const isRecentHealthKill = (now: Date) =>
  and(
    gt(instances.killedAt, later(now, -HOLD_WINDOW_MS)),
    inArray(instances.killCode, HEALTH_CODES),
    or(ne(instances.origin, "deployed"), isNotNull(instances.provenAt)),
    isNull(instances.releasedAt),
  );

/** False for a fleet so small that all of it failing would raise no hold. */
export async function couldBeHeld({ db, clock }: Store): Promise<boolean> {
  const fleet = await db.$count(instances, or(isLive, isRecentHealthKill(clock.now())));
  return areTooMany(fleet, fleet);
}

/** The first few of a mass failure can be killed before it shows. Their hosts were no more at fault than the rest. */
export async function forgiveRecentKills({ db, clock }: Store): Promise<void> {
  const killed = await scanInstances(db, ["id"], and(isRecentHealthKill(clock.now()), isNotNull(instances.provenAt)));
  await forgiveFailures(db, killed);
}
