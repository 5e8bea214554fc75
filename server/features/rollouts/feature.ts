import { inArray, isNotNull, or } from "drizzle-orm";
import type { Deploying } from "../../core/fleet/deploy";
import type { Uses } from "../../core/fleet/services";
import type { Feature } from "../../core/monitor/jobs";
import { findRollout } from "../../core/workloads/rollout-state";
import { findWorkload } from "../../core/workloads/workloads";
import { later, SECOND } from "../../lib/clock";
import { discreetMessageOf, Refusal } from "../../lib/errors";
import { storable } from "../../lib/text";
import { exclusively, type FleetEvent, isRaised, type Store } from "../../store";
import { instances, type Rollout, rollouts, workloads } from "../../store/schema";
import { isUnderWay } from "../../store/shapes/rollouts";
import { isVastError } from "../../vast/errors";
import { carryOut, noteObstacle } from "./carry-out";
import { decide } from "./decide";
import { rentReplacement } from "./rent";
import { readScene } from "./scene";

const LOOK_EVERY_MS = 2 * SECOND;
/** In one look, so that a large rollout holds up no other. */
const MOST_STEPS = 20;
/** Each try costs a quote, of which Vast allows ten a minute. */
const REST_AFTER_REFUSAL_MS = 30 * SECOND;
const REFUSALS_BEFORE_REST = 3;

type Rolling = Deploying & Uses<"redact" | "signal">;

async function look(store: Store, name: string, canRent = true) {
  const workload = await findWorkload(store.db, name);
  const scene = workload && (await readScene(store, workload));
  return scene && { scene, step: decide(scene, canRent) };
}

/** Decides again under the lock. */
function takeStep(store: Store, name: string, canRent = true): Promise<void> {
  return exclusively(store, async (locked) => {
    const current = await look(locked, name, canRent);
    if (current) await carryOut(locked, current.scene, current.step);
  });
}

async function report(store: Store, seen: Rollout | undefined, obstacle: string | null): Promise<void> {
  if (!seen || !isUnderWay(seen.state) || seen.reason === obstacle) return;
  await exclusively(store, async (locked) => {
    const rollout = await findRollout(locked.db, seen.workload);
    if (rollout?.id === seen.id && rollout.state === seen.state) await noteObstacle(locked, rollout, obstacle);
  });
}

/** `rests` holds, for each rollout, when it may next try to rent. All else is in the database. */
async function advance(services: Rolling, name: string, rests: Map<number, Date>): Promise<void> {
  let refusals = 0;
  for (let steps = 0; steps < MOST_STEPS && !services.signal.aborted; steps++) {
    const seen = await look(services, name);
    if (!seen) return;
    const { scene, step } = seen;
    if (step.do === "wait") return report(services, scene.rollout, step.obstacle);
    if (step.do !== "rent") {
      await takeStep(services, name);
      continue;
    }

    const { rollout, old } = step;
    if (scene.now < (rests.get(rollout.id) ?? scene.now)) return;
    try {
      const obstacle = await rentReplacement(services, scene, rollout, old);
      if (obstacle && step.optional) return takeStep(services, name, false);
      await report(services, rollout, obstacle);
      if (obstacle) return;
    } catch (error) {
      if (!(error instanceof Refusal || isVastError(error))) throw error;
      // The offer is gone or dearer, which its new quote has put on record.
      const isOffersOwn = error instanceof Refusal && (error.code === "NOT_FOUND" || error.code === "CONFLICT");
      if (isOffersOwn && ++refusals < REFUSALS_BEFORE_REST) continue;
      rests.set(rollout.id, later(services.clock.now(), REST_AFTER_REFUSAL_MS));
      return report(services, rollout, isOffersOwn ? null : storable(services.redact(discreetMessageOf(error))));
    }
  }
}

/** Takes every rollout as far as it can go now, and winds up the trials of those that have ended. */
export async function advanceRollouts(services: Rolling, rests = new Map<number, Date>()): Promise<void> {
  const { db } = services;
  const rolling = db
    .select({ name: rollouts.workload })
    .from(rollouts)
    .where(inArray(rollouts.state, ["running", "paused"]));
  const onTrial = db.select({ name: instances.workload }).from(instances).where(isNotNull(instances.trial));
  const due = await db
    .select({ name: workloads.name })
    .from(workloads)
    .where(or(inArray(workloads.name, rolling), inArray(workloads.name, onTrial)));
  // Restored rows say nothing of the fleet as it is.
  if (due.length === 0 || (await isRaised(db, "restored"))) return;
  for (const { name } of due) await advance(services, name, rests);
}

function callsForStep(event: FleetEvent): boolean {
  if (event.type === "transition") return event.to === "running" || event.to === "killed";
  return (event.type === "rollout" && event.actor !== "rollout") || event.type === "settings";
}

export const rolloutDriver: Feature = () => {
  const rests = new Map<number, Date>();
  const run = (leader: Rolling) => advanceRollouts(leader, rests);
  return { jobs: [{ name: "rollouts", everyMs: LOOK_EVERY_MS, wakeOn: callsForStep, run }] };
};
