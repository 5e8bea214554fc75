import { eq } from "drizzle-orm";
import { autopilotBlock } from "../../../core/fleet/autopilot-gate";
import type { Deploying } from "../../../core/fleet/deploy";
import { requireCredit, requireMayRent } from "../../../core/fleet/may-spend";
import { anyBudgetBlock } from "../../../core/fleet/money-gate";
import type { Uses } from "../../../core/fleet/services";
import { activeBans } from "../../../core/market/bans";
import { readSearch, saveSearch } from "../../../core/market/stored";
import { asTrusted } from "../../../core/workloads/revisions";
import { findWorkload } from "../../../core/workloads/workloads";
import { MINUTE, msBetween } from "../../../lib/clock";
import { discreetMessageOf, Refusal } from "../../../lib/errors";
import { storable } from "../../../lib/text";
import { type Actor, appendEvent, exclusively, type Store } from "../../../store";
import { scalers, type Workload } from "../../../store/schema";
import type { Plan } from "../../../store/shapes/plans";
import type { Offer } from "../../../vast/types";
import { toCandidates } from "./candidates";
import { recordSample } from "./history";
import { autoMode, perform } from "./perform";
import type { PlanInput } from "./plan-types";
import { rejectedActions } from "./rejections";
import { readRoom } from "./room";
import { Scout, type Scouting } from "./scout";
import { readSituation, type Situation } from "./situation";
import { expireSuggestions, syncSuggestions } from "./suggestions";
import { actionInWords } from "./words";

const SCALER: Actor = { kind: "scaler" };
const SKIP_REFUSED_OFFER_MS = 5 * MINUTE;
/** Rounds of planning in one run. A further round replaces offers that turned out to be gone. */
const MAX_ROUNDS = 3;

async function rentalBlock(services: Uses<"config" | "hooks">, workload: Workload): Promise<string | null> {
  try {
    await requireMayRent(services, workload);
    await requireCredit(services);
  } catch (error) {
    if (error instanceof Refusal) return `Nothing can be rented. ${error.message}`;
    throw error;
  }
  const block = (await anyBudgetBlock(services, workload.name)) ?? (await autopilotBlock(services, "add", workload));
  return block && `Nothing can be rented. ${block}.`;
}

/** Reads what else a plan depends on, and gives the planner's input for any offers. */
async function inputReader(services: Uses<"config" | "hooks">, situation: Situation, refusedOffers: Map<number, Date>) {
  const room = await readRoom(services, situation);
  const rejected = await rejectedActions(services, situation.workload.name);
  const spared = new Set(
    rejected.flatMap((action) => (action.kind === "drain" || action.kind === "cancel" ? action.instanceId : [])),
  );
  const unwanted = new Set([
    ...rejected.flatMap((action) => (action.kind === "rent" ? action.machineId : [])),
    ...(await activeBans(services)).keys(),
  ]);
  return (offers: Offer[]): PlanInput => ({
    ...situation,
    workers: situation.workers.map((worker) => (spared.has(worker.id) ? { ...worker, pinned: true } : worker)),
    candidates: toCandidates(
      offers.filter(({ id, machineId }) => !refusedOffers.has(id) && !unwanted.has(machineId)),
      situation,
    ),
    ...room,
    rentalsBlocked: null,
  });
}

function saveReport(services: Store, workload: string, latest: Plan, logObstacle: boolean): Promise<void> {
  return exclusively(services, async (locked) => {
    const itself = eq(scalers.workload, workload);
    const [stored] = await locked.db.select().from(scalers).where(itself);
    const report = { ...latest, at: locked.clock.now().toISOString() };
    await locked.db.update(scalers).set({ report }).where(itself);
    if (!logObstacle || !latest.obstacle || latest.obstacle === stored?.report?.obstacle) return;
    await appendEvent(locked, SCALER, { type: "scaler", workload, action: "waiting", reason: latest.obstacle });
  });
}

/** Plans for one workload and, in auto mode, carries the plan out. Its runs must not overlap. */
export function createRunner(services: Deploying & Uses<"redact" | "signal">, name: string) {
  const { clock, market, redact } = services;
  const searches: Scouting["searches"] = {
    read: (key, pricing) => readSearch(services, key, pricing),
    save: (key, found) => saveSearch(services, key, found),
  };
  const refusedOffers = new Map<number, Date>();
  let scouting: { terms: string; scout: Scout } | undefined;
  let refusals = new Set<string>();

  /** What was seen under another filter, disk or bid is of no use. */
  function scoutFor({ filter, diskGb, bid }: Workload): Scout {
    const terms = JSON.stringify([filter, diskGb, bid]);
    if (scouting?.terms !== terms) scouting = { terms, scout: new Scout({ clock, market, redact, searches }) };
    return scouting.scout;
  }

  /** Returns the plan as it went: what was done, and what stood in the way. */
  async function carryOut(workload: Workload, planned: Plan): Promise<Plan> {
    const outcome: Plan = { actions: [], obstacle: planned.obstacle };
    const loggedRefusals = refusals;
    refusals = new Set();
    for (const action of planned.actions) {
      if (services.signal.aborted) break;
      try {
        await perform(services, SCALER, workload, action, autoMode(workload, action));
        outcome.actions.push(action);
      } catch (error) {
        const reason = storable(services.redact(`${actionInWords(action)}: ${discreetMessageOf(error)}`));
        outcome.obstacle = reason;
        refusals.add(reason);
        if (!loggedRefusals.has(reason)) {
          await appendEvent(services, SCALER, { type: "scaler", workload: name, action: "refused", reason });
        }
        if (action.kind !== "rent") continue;
        // Unless the fault is this offer's own, it would stop the other rentals too.
        if (!(error instanceof Refusal) || error.code === "PRECONDITION_FAILED") break;
        refusedOffers.set(action.offerId, clock.now());
      }
    }
    return outcome;
  }

  return async function run(): Promise<void> {
    const stored = await findWorkload(services.db, name);
    if (!stored) return;
    const workload = await asTrusted(services.db, stored);
    const before = await readSituation(services, workload);
    await recordSample(services, before);
    if (before.policy.mode === "off") return;

    await expireSuggestions(services, name);
    for (const [offerId, at] of refusedOffers) {
      if (msBetween(at, clock.now()) >= SKIP_REFUSED_OFFER_MS) refusedOffers.delete(offerId);
    }
    const scout = scoutFor(workload);
    const blocked = (await rentalBlock(services, workload)) ?? before.rentalsBlocked;
    if (!blocked) await scout.refresh(before, await inputReader(services, before, refusedOffers));
    const searching = !blocked && scout.isSearching;
    for (let round = 1; round <= MAX_ROUNDS && !services.signal.aborted; round++) {
      // Read again: the search may have waited its turn at Vast.
      const situation = await readSituation(services, workload);
      const inputFor = await inputReader(services, situation, refusedOffers);
      const latest = scout.plan(inputFor, blocked);
      if (situation.policy.mode === "suggest") await syncSuggestions(services, name, latest.actions);
      const refusedBefore = refusedOffers.size;
      const auto = situation.policy.mode === "auto";
      const outcome = auto ? await carryOut(workload, latest) : latest;
      // A refusal has had its own event.
      await saveReport(services, name, outcome, !searching && !(auto && refusals.size > 0));
      if (refusedOffers.size === refusedBefore) return;
    }
  };
}
