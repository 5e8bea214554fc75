import { and, desc, gt, inArray, isNotNull, isNull } from "drizzle-orm";
import { later, SECOND } from "../../lib/clock";
import { perHour } from "../../lib/text";
import { appendEvent, isRaised, MONITOR, readSettings, type Store, syncConditions } from "../../store";
import {
  clearWarning,
  confirmTeardowns,
  dropQuote,
  findInstances,
  freshOrder,
  isLive,
  isTearingDown,
  saveOrder,
  scanInstances,
  setWarning,
  transition,
} from "../../store/instances";
import { type Instance, instances } from "../../store/schema";
import { KILL_KINDS, type KillCode } from "../../store/shapes/kill-codes";
import { billedDph } from "../fleet/billing";
import { resumeProvenWorkloads } from "../fleet/failures";
import { kill } from "../fleet/kill";
import { commitments, PRICE_TOLERANCE } from "../fleet/money-gate";
import { withInstance } from "../fleet/orders";
import type { Uses } from "../fleet/services";
import { abandonStart } from "../fleet/start";
import { activeBans } from "../market/bans";
import { deadlinesApply, type Finding, WATCHED_COLUMNS, type Watched } from "./assess";
import { announceConditions } from "./attention";
import { type Decision, decide, HOLD_WINDOW_MS } from "./decide";
import { createCameToNothing, type Knowledge } from "./knowledge";
import { reapUnregistered } from "./reap";

const HEALTH_CODES = (Object.keys(KILL_KINDS) as KillCode[]).filter((code) => KILL_KINDS[code].health);

/** Gathers what `decide` needs, and saves what it concludes. It never calls Vast. */
export async function judge(
  services: Uses<"hooks" | "installationId" | "signal" | "vastSession">,
  knowledge: Knowledge,
): Promise<void> {
  const { db, clock } = services;
  const now = clock.now();
  const settings = await readSettings(db);
  const graceMs = settings.graceSeconds * SECOND;
  const bans = await activeBans(services);
  const recentHealthKills = await db.$count(
    instances,
    and(
      gt(instances.killedAt, later(now, -HOLD_WINDOW_MS)),
      inArray(instances.killCode, HEALTH_CODES),
      isNull(instances.releasedAt),
    ),
  );
  const holding = await isRaised(db, "hold");
  const rows = await scanInstances(db, WATCHED_COLUMNS, isLive);

  const { findings, hold } = decide({ now, graceMs, knowledge, rows, recentHealthKills, holding, bans });

  for (const row of rows) {
    services.signal.throwIfAborted();
    const finding = findings.get(row);
    if (finding) await carryOut(services, row, finding);
    // A new leader, or a blind one, has not seen it recover.
    else if (row.warning && deadlinesApply(knowledge)) await clearWarning(db, row);
  }
  // After the warnings, which are what a release looks for.
  await saveHold(services, hold);
  await checkListedPrices(services, settings.maxDph);
  await writeOffLostCreates(services, knowledge, graceMs);
  await resumeProvenWorkloads(services);
  if (settings.reapUnregistered) await reapUnregistered(services, knowledge);
  await announceConditions(services, knowledge, settings);
}

async function carryOut(store: Store, row: Watched, finding: Finding): Promise<void> {
  const { reason } = finding;
  if (finding.action === "doubt") {
    if (row.warning !== reason || row.warningCode !== finding.code)
      await setWarning(store.db, row, reason, finding.code);
    return;
  }
  const change = { actor: MONITOR, reason };

  await withInstance(store, row.id, async (locked, instance) => {
    if (hasChangedSince(row, instance)) return;
    switch (finding.action) {
      case "kill": {
        const nothingRented = finding.code === "not_rented";
        await kill(locked, instance, { ...change, code: finding.code, cause: finding.cause, nothingRented });
        return;
      }
      case "mark_stopped":
        await transition(locked, instance, { ...change, to: "stopped", intended: freshOrder(null) });
        return;
      case "mark_running":
        await transition(locked, instance, { ...change, to: "running" });
        return;
      case "cancel_start":
        return abandonStart(locked, instance, reason);
      case "stop_again":
        await saveOrder(locked.db, row, "stop");
        await setWarning(locked.db, row, reason, "stop_again");
        if (row.warningCode !== "stop_again")
          await appendEvent(locked, MONITOR, { type: "note", instanceId: row.id, reason });
    }
  });
}

function hasChangedSince(row: Watched, current: Instance): boolean {
  const sameDeadline = row.deadlineAt?.getTime() === current.deadlineAt?.getTime();
  return row.version !== current.version || row.vastId !== current.vastId || !sameDeadline;
}

async function saveHold(store: Store, hold: Decision["hold"]): Promise<void> {
  if (hold === "keep") return;
  const message =
    hold &&
    `${hold.instances} of ${hold.fleet} instances look unhealthy at once, so none is being killed for it. They cost ${perHour(hold.dph)}.`;
  await syncConditions(store, ["hold"], message ? [{ kind: "hold", message }] : []);
}

/** Nothing caps an on-demand price at Vast, so a rental listed above its quote passes the cap again, once. */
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
      if (dph - freedDph > maxDph + PRICE_TOLERANCE) {
        const reason = `${rise}, which is over the maxDph cap of ${perHour(maxDph)}`;
        await kill(locked, instance, { actor: MONITOR, code: "over_cap", reason });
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
