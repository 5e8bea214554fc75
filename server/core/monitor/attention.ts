import { and, eq, gte, lt, ne, or } from "drizzle-orm";
import { later, MINUTE, msBetween, SECOND } from "../../lib/clock";
import { sum } from "../../lib/sum";
import { perHour, plural, timeInWords } from "../../lib/text";
import { type Condition, clearKey, isRaised, type Store, syncConditions } from "../../store";
import { isTearingDown } from "../../store/instances";
import { conditions, instances } from "../../store/schema";
import { INSTANCES_NAMED } from "../../store/shapes/condition-kinds";
import type { Settings } from "../../store/shapes/settings";
import { isSpent } from "../fleet/account";
import type { Commitments } from "../fleet/commitments";
import { linksDownWarning } from "../fleet/link";
import { oldAddressWarning } from "../fleet/moved-address";
import type { Uses } from "../fleet/services";
import { listUnmanaged, type UnmanagedView } from "../fleet/unmanaged";
import type { Knowledge } from "./knowledge";
import { loginCondition } from "./two-factor";

/** One failed call is routine at Vast. */
const FAILED_READS_WORTH_AN_ALERT = 3;
const FAILED_WRITES_WORTH_AN_ALERT = 5;
const OVERDUE_MS = 10 * MINUTE;
/** A call that hangs takes long to fail, so time counts as well as failures. */
const BLINDNESS_WORTH_AN_ALERT_MS = 30 * SECOND;
const OUTAGE_SHOWN_MS = 10 * MINUTE;

/** Raises and clears what the monitor knows to need an operator. */
export async function announceConditions(
  services: Uses<"config" | "installationId" | "vastSession">,
  knowledge: Knowledge,
  settings: Settings,
  fleet: Commitments,
): Promise<void> {
  const unmanaged = await listUnmanaged(services);
  const orphans = unmanaged.filter((rental) => rental.labelledBy === "ours");
  const orphaned: Condition = {
    kind: "orphaned",
    message: `${plural(orphans.length, "rental")} with this manager's label but no record, billing ${perHour(sum(orphans, (rental) => rental.billedDph))}. Adopt or destroy them.`,
  };
  const elsewhere = await oldAddressWarning(services);
  const linksDown = await linksDownWarning(services);

  await syncConditions(
    services,
    ["teardown_stuck", "order_stuck", "orphaned", "reap_due", "old_address", "link_down"],
    [
      ...(elsewhere ? [{ kind: "old_address", message: elsewhere } as const] : []),
      ...(linksDown ? [{ kind: "link_down", message: linksDown } as const] : []),
      ...(await stuckWrites(services)),
      ...(settings.reapUnregistered ? dueForReaping(unmanaged) : []),
      ...(orphans.length > 0 ? [orphaned] : []),
    ],
  );
  // Until a new leader has an answer of its own, what the last one raised stands.
  const listing = await listingTrouble(services, knowledge);
  if (listing)
    await syncConditions(services, ["key_refused", "wrong_account", "two_factor", "vast_unreachable"], listing);
  const accountDph = fleet.dph + sum(unmanaged, (rental) => rental.billedDph);
  const credit = creditTrouble(knowledge, accountDph, settings.lowCreditHours);
  if (credit) await syncConditions(services, ["credit_spent", "low_credit", "credit_unknown"], credit);
  await dropOldNotices(services);
}

function dueForReaping(unmanaged: UnmanagedView[]): Condition[] {
  const due = unmanaged.flatMap(({ vastId, reapableAt }) => (reapableAt ? { vastId, at: new Date(reapableAt) } : []));
  return due.slice(0, INSTANCES_NAMED).map(({ vastId, at }) => ({
    kind: "reap_due",
    topic: String(vastId),
    message: `Vast instance ${vastId} will be destroyed with its disk from ${timeInWords(at)}, unless it registers or is adopted. "Destroy unregistered rentals" is on in Settings.`,
  }));
}

async function listingTrouble(
  { db, clock, vastSession }: Uses<"vastSession">,
  { blind, sweeps }: Knowledge,
): Promise<Condition[] | null> {
  if (!blind) return sweeps.latest ? [] : null;
  if (blind.kind === "auth") return [{ kind: "key_refused", message: `${blind.message}. Check VAST_API_KEY.` }];
  if (blind.kind === "wrong_account") {
    const message = `${blind.message}. Its rentals bill on, and none can be seen, stopped or destroyed. Put the right VAST_API_KEY back, or move the fleet.`;
    return [{ kind: "wrong_account", message }];
  }
  // A gateway error in between does not lift the demand.
  if (blind.kind === "two_factor" || (await isRaised(db, "two_factor"))) {
    const session = await vastSession.status();
    // A refused session is dropped, so this one is newer than the refusal.
    return session.loggedIn ? [] : [loginCondition(session)];
  }
  const isBrief = msBetween(blind.since, clock.now()) < BLINDNESS_WORTH_AN_ALERT_MS;
  if (isBrief && blind.failures < FAILED_READS_WORTH_AN_ALERT) return null;
  const message = `The list of instances cannot be read, so nothing is judged missing or rented automatically. ${blind.message}.`;
  return [{ kind: "vast_unreachable", message }];
}

function creditTrouble(
  { credit, creditFailure, blind }: Knowledge,
  dph: number,
  warnHours: number,
): Condition[] | null {
  if (!credit) {
    if (blind || !creditFailure || creditFailure.failures < FAILED_READS_WORTH_AN_ALERT) return null;
    const message = `No exited instance is killed while the credit is unknown. The key needs user_read. ${creditFailure.message}.`;
    return [{ kind: "credit_unknown", message }];
  }
  if (isSpent(credit.dollars)) {
    const message =
      "The Vast account has no credit, so Vast stops every instance. Their disks still bill. Top up, then start them.";
    return [{ kind: "credit_spent", message }];
  }
  const hours = credit.dollars / dph;
  if (hours >= warnHours) return [];
  return [
    {
      kind: "low_credit",
      message: `The credit lasts under ${plural(Math.floor(hours) + 1, "hour")} at ${perHour(dph)}.`,
    },
  ];
}

async function stuckWrites({ db, clock }: Store): Promise<Condition[]> {
  const overdue = later(clock.now(), -OVERDUE_MS);
  const keepsFailing = gte(instances.attempts, FAILED_WRITES_WORTH_AN_ALERT);
  const willNotStop = and(
    eq(instances.state, "stopped"),
    eq(instances.vastStatus, "running"),
    lt(instances.stateSince, overdue),
  );
  const stuck = await db
    .select({ id: instances.id, state: instances.state, dph: instances.dphTotal, error: instances.lastError })
    .from(instances)
    .where(
      or(
        and(isTearingDown, or(keepsFailing, lt(instances.killedAt, overdue))),
        and(ne(instances.pendingOrder, "reboot"), keepsFailing),
        willNotStop,
      ),
    )
    .orderBy(instances.id)
    .limit(INSTANCES_NAMED);
  return stuck.map(({ id, state, dph, error }) => ({
    kind: state === "killed" ? "teardown_stuck" : "order_stuck",
    instanceId: id,
    message: `Instance ${id} is ${state} here, but Vast has not confirmed it, and may be billing ${perHour(dph)}. ${error ? `${error}. ` : ""}It is being retried.`,
  }));
}

/** These tell of something that is over, so no state of the fleet clears them. */
async function dropOldNotices(store: Store): Promise<void> {
  const ofTheDead = and(eq(conditions.kind, "start_failed"), eq(instances.state, "killed"));
  const shownEnough = and(
    eq(conditions.kind, "database_outage"),
    lt(conditions.since, later(store.clock.now(), -OUTAGE_SHOWN_MS)),
  );
  const moot = await store.db
    .select({ key: conditions.key })
    .from(conditions)
    .leftJoin(instances, eq(instances.id, conditions.instanceId))
    .where(or(ofTheDead, shownEnough));
  for (const { key } of moot) await clearKey(store, key);
}
