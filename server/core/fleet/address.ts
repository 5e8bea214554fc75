import { and, eq, gt, inArray, isNotNull, isNull, like, not, or } from "drizzle-orm";
import { DAY, later, latest } from "../../lib/clock";
import type { Config } from "../../lib/config";
import type { Db } from "../../store";
import { hasLink } from "../../store/instances";
import { type Instance, instances, type Workload } from "../../store/schema";
import { isLinked } from "../../store/shapes/link";
import { NEVER_CALLED } from "../../vast/startup-errors";
import { isDialled } from "./link";
import type { Uses } from "./services";

/** What a wrong address may cost before the pause shows it. */
const RENTALS_AT_UNTRIED_ADDRESS = 3;

type Launched = Pick<Workload, "launch">;

/** The instances that reach the manager as a new one would. */
const comeThisWay = (config: Config, workload: Launched) =>
  isDialled(config, workload) ? hasLink : eq(instances.managerUrl, config.publicUrl ?? "");

/** Whether a worker has registered in the way that a new one would. */
export async function wasReached(db: Db, config: Config, workload: Launched = { launch: "ssh" }): Promise<boolean> {
  const reached = and(comeThisWay(config, workload), isNotNull(instances.runnerId));
  return (await db.select({ id: instances.id }).from(instances).where(reached).limit(1)).length > 0;
}

/** How many more rentals the autopilot may make before a worker shows that the manager can be reached. */
export async function rentalsLeftToTryAddress({ db, clock, config }: Uses<"config">, workload: Workload) {
  if (await wasReached(db, config, workload)) return Number.POSITIVE_INFINITY;
  const neverCalled = and(
    eq(instances.workload, workload.name),
    eq(instances.killCode, "loading_deadline"),
    eq(instances.failureCause, NEVER_CALLED),
    comeThisWay(config, workload),
    gt(instances.killedAt, latest(workload.resumedAt, later(clock.now(), -DAY))),
  );
  const onItsWay = and(inArray(instances.state, ["requested", "loading"]), isNull(instances.runnerId));
  const byAutopilot = not(like(instances.createdBy, "operator:%"));
  return RENTALS_AT_UNTRIED_ADDRESS - (await db.$count(instances, and(byAutopilot, or(onItsWay, neverCalled))));
}

export const addressUntried = (config: Config, workload: Launched) =>
  `No worker has registered ${isDialled(config, workload) ? "over an SSH link" : "at PUBLIC_URL"} yet, so the autopilot rents at most ${RENTALS_AT_UNTRIED_ADDRESS} until one does.`;

/** For the last of several workers that failed alike. Its container was up, so it had every chance to call. */
export function suspectedAddress({ killCode, failureCause, managerUrl }: Instance): string[] {
  if (killCode !== "loading_deadline" || failureCause !== NEVER_CALLED || !managerUrl) return [];
  const cause = isLinked({ managerUrl })
    ? "the manager cannot dial them from this network"
    : `they cannot reach PUBLIC_URL (${managerUrl})`;
  return [`Their containers ran and never called, so the likely cause is that ${cause}`];
}
