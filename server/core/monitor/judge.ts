import { and, desc, gt, inArray, isNotNull, isNull } from "drizzle-orm";
import { SECOND } from "../../lib/clock";
import { perHour } from "../../lib/text";
import { appendEvent, isRaised, MONITOR, readSettings, type Store, syncConditions } from "../../store";
import {
  clearWarning,
  confirmTeardowns,
  dropQuote,
  findInstances,
  isLive,
  isTearingDown,
  markRecovered,
  scanInstances,
} from "../../store/instances";
import { instances } from "../../store/schema";
import { DEARER_THAN_QUOTED } from "../../store/shapes/kill-codes";
import { billedDph } from "../fleet/billing";
import { commitments } from "../fleet/commitments";
import { resumeProvenWorkloads } from "../fleet/failures";
import { FAULT_CODES } from "../fleet/faults";
import { forgiveRecentKills, isRecentHealthKill } from "../fleet/hold";
import { kill } from "../fleet/kill";
import { PRICE_TOLERANCE } from "../fleet/money-gate";
import { pauseWorkloadsThatDoNotWork } from "../fleet/no-work";
import { withInstance } from "../fleet/orders";
import type { Uses } from "../fleet/services";
import { activeBans } from "../market/bans";
import { listWorkloads } from "../workloads/workloads";
import { announceConditions } from "./attention";
import { announceCaps } from "./caps";
import { carryOut } from "./carry-out";
import { type Decision, decide } from "./decide";
import { readEnds } from "./ends";
import { WATCHED_COLUMNS, type Watched } from "./findings";
import { watchIdleness } from "./idleness";
import { createCameToNothing, deadlinesApply, type Knowledge, trackOf } from "./knowledge";
import { reapUnregistered } from "./reap";
import { forgetOrderedFalls } from "./tracks";
import { announceWaste } from "./waste";

/** Less than any page shows. A listing and a quote need not round the disk's price alike. */
const LISTED_PRICE_ROUNDING = 0.0005;

/** Gathers what `decide` needs, and saves what it concludes. It never calls Vast. */
export async function judge(
  services: Uses<"config" | "hooks" | "installationId" | "signal" | "vastSession">,
  knowledge: Knowledge,
): Promise<void> {
  const { db, clock } = services;
  const now = clock.now();
  const settings = await readSettings(db);
  const seen = { now, knowledge, graceMs: settings.graceSeconds * SECOND };
  const bans = await activeBans(services);
  const recentHealthKills = await db.$count(instances, isRecentHealthKill(now));
  const holding = await isRaised(db, "hold");
  const rows = await scanInstances(db, WATCHED_COLUMNS, isLive);
  const workloads = await listWorkloads(db);
  const { ends, budgets } = await readEnds(services, rows, workloads, now);
  const lulls = await watchIdleness(services, rows, seen, settings.idleWarnMinutes);
  for (const row of rows) forgetOrderedFalls(trackOf(row, knowledge), row);

  const { findings, hold } = decide({ ...seen, rows, recentHealthKills, holding, bans, ends, lulls });

  // Before the kills, which blame no host once the workload is known to be at fault.
  await resumeProvenWorkloads(services, workloads);
  await pauseWorkloadsThatDoNotWork(services, rows, workloads);
  for (const row of rows) {
    services.signal.throwIfAborted();
    const finding = findings.get(row);
    if (finding) await carryOut(services, row, finding);
    // A new leader, or a blind one, has not seen it recover.
    else if (row.warning && deadlinesApply(knowledge)) await noteRecovery(services, row);
  }
  // After the warnings, which are what a release looks for.
  await saveHold(services, hold);
  if (hold && !holding) await forgiveRecentKills(services);
  await checkListedPrices(services, settings.maxDph);
  await writeOffLostCreates(services, knowledge, seen.graceMs);
  if (settings.reapUnregistered) await reapUnregistered(services, knowledge);
  const fleet = await commitments(services);
  await announceConditions(services, knowledge, settings, fleet);
  const survivors = rows.filter((row) => findings.get(row)?.action !== "kill");
  await announceCaps(services, survivors, settings, fleet);
  await announceWaste(services, survivors, { ends, budgets });
}

async function noteRecovery(store: Store, row: Watched): Promise<void> {
  if (FAULT_CODES.some((code) => code === row.warningCode)) await markRecovered(store, row);
  await clearWarning(store.db, row);
}

async function saveHold(store: Store, hold: Decision["hold"]): Promise<void> {
  if (hold === "keep") return;
  const message =
    hold &&
    `${hold.instances} of ${hold.fleet} instances look unhealthy at once, so none is being killed for it. They cost ${perHour(hold.dph)}.`;
  await syncConditions(store, ["hold"], message ? [{ kind: "hold", message }] : []);
}

/** Nothing caps an on-demand price at Vast, so a rental listed above its quote passes its `maxPrice` and the cap again, once. */
async function checkListedPrices(store: Store, maxDph: number): Promise<void> {
  const dearer = await store.db
    .select({ id: instances.id })
    .from(instances)
    .where(and(isLive, isNotNull(instances.firstListedAt), gt(instances.dphTotal, instances.quotedDph)))
    .orderBy(desc(instances.id));
  let freedDph = 0;
  for (const { id } of dearer) {
    await withInstance(store, id, async (locked, instance) => {
      if (instance.state === "killed" || instance.quotedDph === null) return;
      const rise = `Vast lists it at ${perHour(instance.dphTotal)}, not the quoted ${perHour(instance.quotedDph)}`;
      const { dph } = await commitments(locked, { unsent: true });
      const { maxPrice, dphTotal } = instance;
      const isOverAgreed = maxPrice !== null && dphTotal > maxPrice + LISTED_PRICE_ROUNDING;
      if (isOverAgreed || dph - freedDph > maxDph + PRICE_TOLERANCE) {
        const limit = isOverAgreed ? `${perHour(maxPrice)} accepted` : `spend cap of ${perHour(maxDph)}`;
        const reason = `${rise}, which is over the ${limit}`;
        await kill(locked, instance, {
          actor: MONITOR,
          code: "over_cap",
          reason,
          cause: isOverAgreed ? DEARER_THAN_QUOTED : undefined,
        });
        freedDph += billedDph(instance);
        return;
      }
      await dropQuote(locked.db, id);
      await appendEvent(locked, MONITOR, { type: "note", instanceId: id, reason: rise });
    });
  }
}

/** A row killed while its create was unanswered counts as spend until listings show that nothing came of it. */
async function writeOffLostCreates(store: Store, knowledge: Knowledge, graceMs: number): Promise<void> {
  const unbound = isNull(instances.vastId);
  const waiting = await findInstances(store.db, and(isTearingDown, unbound));
  const lost = waiting.filter((row) => createCameToNothing(knowledge, row, graceMs)).map((row) => row.id);
  if (lost.length > 0) await confirmTeardowns(store, and(inArray(instances.id, lost), unbound));
}
