import { submitBatches } from "../../demo/batch";
import { inviteGuest } from "../../demo/guest";
import { hangWorkers } from "../../demo/hang";
import { demandLogins } from "../../demo/login";
import { rollOutNewImage } from "../../demo/rollout";
import { clearEarlierDemo, seedDemo } from "../../demo/seed";
import { systemClock } from "../../lib/clock";
import { startSimulator } from "../../simulator";
import { claimInstallation, openDatabase } from "../../store/db/open";
import { type Manager, type ManagerOptions, startManager } from "./manager";

/** Simulated seconds in a real one: an hour's boot takes about a minute. */
const DEMO_PACE = 60;

/** The manager on its own simulator, at a quickened pace, with a fleet under way. */
export async function startDemo(options: ManagerOptions): Promise<Manager> {
  const database = await openDatabase(options.config);
  const simulator = await startSimulator({
    machines: 1_500,
    credit: 420,
    workers: true,
    pace: DEMO_PACE,
    bootSeconds: 240,
  });
  let manager: Manager | undefined;
  async function close() {
    await simulator.close();
    await manager?.close();
    await database.close();
  }

  try {
    // First, since it refuses a database that holds a live fleet.
    await claimInstallation(database.db, true);
    await clearEarlierDemo({ db: database.db, clock: systemClock });
    const vast = { url: simulator.url, apiKey: simulator.apiKey, pacing: false };
    manager = await startManager({
      ...options,
      database,
      config: { ...options.config, vast, pace: DEMO_PACE, totpSecret: undefined },
    });
    await seedDemo(manager.services, simulator);
    await inviteGuest(manager.services);
    const { log, signal } = manager.services;
    for (const stage of [demandLogins, hangWorkers, rollOutNewImage, submitBatches]) {
      stage(manager.services, simulator).catch(
        (err) => signal.aborted || log.warn({ err }, "A part of the demo has ended"),
      );
    }
    return { ...manager, close };
  } catch (error) {
    await close();
    throw error;
  }
}
