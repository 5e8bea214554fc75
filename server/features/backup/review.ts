import { and, eq, inArray } from "drizzle-orm";
import { commitments } from "../../core/fleet/commitments";
import type { Uses } from "../../core/fleet/services";
import { announceConditions } from "../../core/monitor/attention";
import type { Knowledge } from "../../core/monitor/knowledge";
import { DAY, later, msBetween, SECOND } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import type { Store } from "../../store";
import {
  clearCondition,
  defineRecord,
  exclusively,
  isRaised,
  MONITOR,
  readSettings,
  syncConditions,
} from "../../store";
import type { Change } from "../../store/instances";
import { findInstances, freshOrder, getInstance, isLive, liftDeadline, transition } from "../../store/instances";
import { type Instance, instances, records } from "../../store/schema";
import { INSTANCES_NAMED } from "../../store/shapes/condition-kinds";
import { BOOTING_STATES } from "../../store/shapes/states";
import { isDown, type VastInstance } from "../../vast/types";

/** A restored row whose state may be out of date. A transition past `version` is news, and ends the doubt. */
interface Doubt {
  id: number;
  version: number;
  /** Set once Vast has shown it up while its row was booting: when its next report is given up on. */
  reportDueAt?: string;
}

const doubts = defineRecord<{ rows: Doubt[] }>("restoreDoubts");
const UNPROVEN_SHOWN_MS = DAY;

export async function beginReview({ db }: Store): Promise<void> {
  // Finding a requested row's rental is a transition too, but says nothing of how far it has come.
  const rows = (await findInstances(db, isLive)).map(({ id, version, state }) => ({
    id,
    version: state === "requested" ? version + 1 : version,
  }));
  await doubts.write(db, { rows });
}

export function awaitsReview({ db }: Store): Promise<boolean> {
  return isRaised(db, "restored");
}

/** A worker that is told `stopped` ends its job, and this one may have been started since the backup. */
export async function deferIfUnreviewed(store: Store, instance: Instance): Promise<void> {
  if (instance.state !== "stopped" || !(await awaitsReview(store))) return;
  throw new Refusal("TOO_MANY_REQUESTS", "The manager is checking a restored backup against Vast. Try again shortly.");
}

/** The monitor's part in a restore: rows are brought up to date with Vast before anything is judged or sent. */
export async function createRestoreReview(
  services: Uses<"config" | "installationId" | "vastSession">,
  knowledge: Knowledge,
) {
  // A restore needs every manager stopped, so one cannot begin after this.
  let blocksActs = await awaitsReview(services);
  let hasDoubts = (await doubts.read(services.db)) !== undefined;

  return {
    get blocksActs() {
      return blocksActs;
    },
    async before(judge: () => Promise<void>): Promise<void> {
      if (blocksActs && !knowledge.sweeps.latest) {
        return announceConditions(services, knowledge, await readSettings(services.db), await commitments(services));
      }
      if (hasDoubts) hasDoubts = await reviewAll(services, knowledge);
      if (!blocksActs) return judge();
      // The autopilot is let go only after a judgement, which tells it of rentals that have no row.
      await judge().finally(async () => {
        await clearCondition(services, { kind: "restored" });
        blocksActs = false;
      });
    },
  };
}

/** Returns whether any doubt is left. */
function reviewAll(store: Store, { tracks }: Knowledge): Promise<boolean> {
  return exclusively(store, async (locked) => {
    const rows: Doubt[] = [];
    const open = new Map((await doubts.read(locked.db))?.rows.map((doubt) => [doubt.id, doubt]));
    for (const instance of await findInstances(locked.db, and(isLive, inArray(instances.id, [...open.keys()])))) {
      const doubt = open.get(instance.id);
      if (!doubt || instance.version > doubt.version) continue;
      const listing = instance.vastId === null ? null : tracks.get(instance.vastId)?.listing;
      const left = doubt.reportDueAt
        ? await awaitReport(locked, instance, new Date(doubt.reportDueAt))
        : listing
          ? await followVast(locked, instance, listing)
          : doubt;
      if (left) rows.push(left);
    }

    const unproven = rows.filter((doubt) => doubt.reportDueAt).map((doubt) => doubt.id);
    const named =
      unproven.slice(0, INSTANCES_NAMED).join(", ") + (unproven.length > INSTANCES_NAMED ? " and more" : "");
    const message = `These were booting when the backup was made, and may have finished since, so no deadline will kill them. Check that they work: ${named}.`;
    await syncConditions(locked, ["restored_booting"], named ? [{ kind: "restored_booting", message }] : []);
    if (rows.length > 0) await doubts.write(locked.db, { rows });
    else await locked.db.delete(records).where(eq(records.key, doubts.key));
    return rows.length > 0;
  });
}

async function move(locked: Store, instance: Instance, change: Omit<Change, "actor">): Promise<Instance> {
  await transition(locked, instance, { ...change, actor: MONITOR, reason: `After the restore: ${change.reason}` });
  return getInstance(locked.db, instance.id);
}

/** Where the row and Vast differ, Vast is the newer. */
async function followVast(locked: Store, instance: Instance, listing: VastInstance): Promise<Doubt | null> {
  const { id, version, state } = instance;
  const now = locked.clock.now();
  const isUp = listing.status === "running";
  const meantToStop = listing.intendedStatus === "stopped";

  if (state === "stopped") {
    if (meantToStop || !(isUp || listing.intendedStatus === "running")) return null;
    const intended = { ...freshOrder(null), starting: "ordered", orderSentAt: now } as const;
    const started = await move(locked, instance, { to: "loading", reason: "Vast shows it started", intended });
    if (isUp) await move(locked, started, { to: "running", reason: "Vast shows it running" });
    return null;
  }
  if (meantToStop && (isUp || isDown(listing.status))) {
    await move(locked, instance, { to: "stopped", reason: "Vast shows it stopped", intended: freshOrder(null) });
    return null;
  }
  if (state === "requested" || !BOOTING_STATES.includes(state) || (!isUp && state === "loading")) return null;

  // The reports that it made after the backup are lost, and a deadline would kill it for those.
  await liftDeadline(locked.db, id);
  const allowedMs = instance.deadlines[state as keyof Instance["deadlines"]] * SECOND;
  return { id, version, reportDueAt: later(now, allowedMs).toISOString() };
}

/** A worker that was really booting reports its next step in time. One that does not has most likely finished. */
async function awaitReport(locked: Store, instance: Instance, dueAt: Date): Promise<Doubt | null> {
  const overdueMs = msBetween(dueAt, locked.clock.now());
  const reason = "it reported no further step, so it is taken to have finished booting";
  const givenUp = overdueMs >= 0 && instance.state !== "running";
  const { id, version, state, measuredRate } = givenUp
    ? await move(locked, instance, { to: "running", reason })
    : instance;
  const settled = state === "running" && (Boolean(measuredRate) || overdueMs >= UNPROVEN_SHOWN_MS);
  return settled ? null : { id, version, reportDueAt: dueAt.toISOString() };
}
