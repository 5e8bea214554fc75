import { and, eq, gt, inArray, isNotNull, isNull, like, not, or } from "drizzle-orm";
import { DAY, later, latest } from "../../lib/clock";
import type { Db } from "../../store";
import { type Instance, instances, type Workload } from "../../store/schema";
import { NEVER_CALLED } from "../../vast/startup-errors";
import type { Uses } from "./services";

/** What a wrong address may cost before the pause shows it. */
const RENTALS_AT_UNTRIED_ADDRESS = 3;

/** Whether a worker that was given this address has registered. */
export async function wasReachedAt(db: Db, url: string | undefined): Promise<boolean> {
  const reached = and(eq(instances.managerUrl, url ?? ""), isNotNull(instances.runnerId));
  return (await db.select({ id: instances.id }).from(instances).where(reached).limit(1)).length > 0;
}

/** How many more rentals the autopilot may make before a worker shows that PUBLIC_URL can be reached. */
export async function rentalsLeftToTryAddress({ db, clock, config }: Uses<"config">, workload: Workload) {
  if (await wasReachedAt(db, config.publicUrl)) return Number.POSITIVE_INFINITY;
  const neverCalled = and(
    eq(instances.workload, workload.name),
    eq(instances.killCode, "loading_deadline"),
    eq(instances.failureCause, NEVER_CALLED),
    eq(instances.managerUrl, config.publicUrl ?? ""),
    gt(instances.killedAt, latest(workload.resumedAt, later(clock.now(), -DAY))),
  );
  const onItsWay = and(inArray(instances.state, ["requested", "loading"]), isNull(instances.runnerId));
  const byAutopilot = not(like(instances.createdBy, "operator:%"));
  return RENTALS_AT_UNTRIED_ADDRESS - (await db.$count(instances, and(byAutopilot, or(onItsWay, neverCalled))));
}

export const ADDRESS_UNTRIED = `No worker has registered at PUBLIC_URL yet, so the autopilot rents at most ${RENTALS_AT_UNTRIED_ADDRESS} until one does.`;

/** For the last of several workers that failed alike. Its container was up, so it had every chance to call. */
export function suspectedAddress({ killCode, failureCause, managerUrl }: Instance): string[] {
  if (killCode !== "loading_deadline" || failureCause !== NEVER_CALLED || !managerUrl) return [];
  return [
    `Their containers ran and never called, so the likely cause is that they cannot reach PUBLIC_URL (${managerUrl})`,
  ];
}
