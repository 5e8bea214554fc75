import { eq } from "drizzle-orm";
import type { Uses } from "../core/fleet/services";
import { countRunningWorkers, readDemand, reportDemand } from "../features/autopilot/demand/demand";
import { configureScaler } from "../features/autopilot/scaler/policy";
import { MINUTE, msBetween, SECOND } from "../lib/clock";
import { Refusal } from "../lib/errors";
import { SYSTEM } from "../store";
import { scalers } from "../store/schema";

const REPORT_EVERY_MS = 3 * SECOND;
const CYCLE_MS = 14 * MINUTE;
const LULL_MS = 3 * MINUTE;
const DEMO_POLICY = { mode: "auto", targetRate: 700, maxDph: 7, minInstances: 4, idleMinutes: 1 } as const;

/** A queue that swells and ebbs, with a lull at the end of each cycle in which the fleet shrinks. */
function simulatedQueue(elapsedMs: number): number {
  const phase = (elapsedMs % CYCLE_MS) / (CYCLE_MS - LULL_MS);
  if (phase >= 1) return 0;
  return Math.round(14 + 40 * Math.sin(Math.PI * phase) + 5 * Math.sin(elapsedMs / (12 * SECOND)));
}

/** Puts the scaler to work on simulated demand, until `services.signal` aborts. */
export async function startDemoAutopilot(services: Uses<"log" | "signal">, workload: string): Promise<void> {
  const { clock, db, log, signal } = services;
  const startedAt = clock.now();

  async function simulate() {
    // Work queued before the seeded fleet is up would open the demo on an alarm.
    do await clock.sleep(REPORT_EVERY_MS, signal);
    while ((await countRunningWorkers(db, workload)) === 0);
    // A visitor's settings from an earlier run are kept.
    if ((await db.$count(scalers, eq(scalers.workload, workload))) === 0)
      await configureScaler(services, SYSTEM, workload, DEMO_POLICY);

    for (;;) {
      const queued = simulatedQueue(msBetween(startedAt, clock.now()));
      const ours = await reportDemand(services, workload, {
        queued,
        running: queued > 0 ? await countRunningWorkers(db, workload) : 0,
      });
      await clock.sleep(REPORT_EVERY_MS, signal);
      // A visitor who reports demand, or changes its source, takes over from the simulation.
      if ((await readDemand(services, workload)).reportedAt !== ours.reportedAt) return;
    }
  }

  simulate().catch((err) => {
    if (!signal.aborted && !(err instanceof Refusal)) log.warn({ err }, "The demo's demand has stopped");
  });
}
