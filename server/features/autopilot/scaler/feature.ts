import { setTimeout as delay } from "node:timers/promises";
import type { Deploying } from "../../../core/fleet/deploy";
import type { Uses } from "../../../core/fleet/services";
import type { Feature } from "../../../core/monitor/jobs";
import { SECOND } from "../../../lib/clock";
import { type SingleFlight, singleFlight } from "../../../lib/single-flight";
import { announceChange, type FleetEvent } from "../../../store";
import { demand, scalers } from "../../../store/schema";
import { BOOTING_STATES } from "../../../store/shapes/states";
import { DEMAND_CHANNEL } from "../demand/demand";
import { announceDemand, pollCurio } from "../demand/watch";
import { createRunner } from "./runner";

const PLAN_EVERY_MS = 5 * SECOND;
const POLL_CURIO_EVERY_MS = 15 * SECOND;
/** A burst of events would otherwise keep the embedded database busy with one plan after another. */
const REST_PER_WORK = 4;
const REST_MS = { least: 100, most: SECOND };

/** A step from one booting state to the next changes no capacity, and the scaler's own commentary changes nothing. */
function callsForPlan(event: FleetEvent): boolean {
  if (event.type === "transition")
    return !(BOOTING_STATES.includes(event.to) && BOOTING_STATES.includes(event.from ?? "killed"));
  if (event.type === "scaler") return event.actor !== "scaler";
  return event.type !== "token";
}

/** The planning of one spell as leader. Each workload plans on its own, so that a slow search holds up no other. */
function createPlanners(leader: Deploying & Uses<"log" | "redact" | "signal">) {
  const flights = new Map<string, SingleFlight>();
  const flightOf = (task: () => Promise<void>, what: string) =>
    singleFlight(
      async () => {
        if (leader.signal.aborted) return;
        const startedAt = performance.now();
        await task();
        const restMs = Math.max(REST_MS.least, REST_PER_WORK * (performance.now() - startedAt));
        await delay(Math.min(REST_MS.most, restMs), undefined, { signal: leader.signal });
      },
      (err) => leader.signal.aborted || leader.log.warn({ err }, `${what} failed, and will be repeated`),
    );
  const announcer = flightOf(() => announceDemand(leader), "Checking demand");

  function plannerFor(workload: string): SingleFlight {
    const run = createRunner(leader, workload);
    return flightOf(() => run().then(() => announceChange(leader.db, "scaler")), `Planning for ${workload}`);
  }

  function replan(workload: string): void {
    const flight = flights.get(workload) ?? plannerFor(workload);
    flights.set(workload, flight);
    void flight.run();
    void announcer.run();
  }

  const lister = flightOf(async () => {
    const { db } = leader;
    const rows = await db
      .select({ name: scalers.workload })
      .from(scalers)
      .union(db.select({ name: demand.workload }).from(demand));
    for (const { name } of rows) replan(name);
    void announcer.run();
  }, "Listing the scalers");

  return {
    leader,
    replan,
    replanAll: lister.run,
    idle: () => Promise.all([lister, announcer, ...flights.values()].map((flight) => flight.idle())),
  };
}

export const scaler: Feature = async (services) => {
  let planners: ReturnType<typeof createPlanners> | undefined;
  await services.database.listen(DEMAND_CHANNEL, (workload) => planners?.replan(workload));
  return {
    jobs: [
      {
        name: "scaler",
        everyMs: PLAN_EVERY_MS,
        wakeOn: callsForPlan,
        run(leader) {
          if (planners?.leader !== leader) planners = createPlanners(leader);
          return planners.replanAll();
        },
      },
      {
        name: "curio",
        everyMs: POLL_CURIO_EVERY_MS,
        wakeOn: (event) => event.type === "demand" && event.action === "configured",
        run: pollCurio,
      },
    ],
    stop: async () => void (await planners?.idle()),
  };
};
