import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { and, inArray, isNotNull, isNull, ne, not, or } from "drizzle-orm";
import { SECOND, systemClock } from "../lib/clock";
import type { Config } from "../lib/config";
import { SetupError } from "../lib/errors";
import { instancesInWords } from "../lib/text";
import { startSimulator } from "../simulator";
import { DatabaseInUse, type Db } from "../store";
import { openDatabase } from "../store/db/open";
import { hasLink, isLive, isTearingDown, mayBill, scanInstances } from "../store/instances";
import { instances, runs } from "../store/schema";
import { publishManager } from "./control";
import type { Interruptions } from "./one-off/interruptions";
import type { Environment } from "./remote/local";
import { note, progress } from "./terminal/progress";
import { demoConfig, readConfig } from "./wiring/config";
import { startManager } from "./wiring/manager";

const isOfRun = (db: Db) =>
  inArray(instances.id, db.select({ id: runs.instanceId }).from(runs).where(isNotNull(runs.instanceId)));

/** Workers that call an address which may not lead here now would be killed for their silence. */
async function requireNoCallers(db: Db): Promise<void> {
  const calls = or(isNull(instances.managerUrl), not(hasLink));
  const working = and(isLive, ne(instances.state, "stopped"), calls, not(isOfRun(db)));
  const rows = await scanInstances(db, ["id"], working);
  if (rows.length === 0) return;
  throw new SetupError(
    `No manager is running here for ${instancesInWords(rows)}. Start it with \`vast-manager serve\`, or name it with --url.`,
  );
}

/** Other runs may have found this manager, or have been left by one that was killed. */
async function seeRunsOut(db: Db, { allowLeaving }: Interruptions): Promise<void> {
  for (;;) {
    const rows = await scanInstances(db, ["id"], or(isTearingDown, and(mayBill, isOfRun(db))));
    if (rows.length === 0) break;
    progress(`The manager stays for ${instancesInWords(rows)} of another run. Ctrl+C would leave that billing.`);
    allowLeaving(`No manager is left for ${instancesInWords(rows)}, which MAY STILL BE BILLING.`);
    await systemClock.sleep(SECOND);
  }
  const rest = await scanInstances(db, ["id"], mayBill);
  if (rest.length > 0) note(`No manager now watches ${instancesInWords(rest)}. Start one with \`vast-manager serve\`.`);
}

function liveConfig(): Config {
  const config = readConfig(process.env);
  if (config.demo) throw new SetupError("Set VAST_API_KEY to rent on Vast, or add --demo to try it on the simulator.");
  // Only workers that call need the usual port.
  return config.publicUrl ? config : { ...config, host: "127.0.0.1", port: 0 };
}

export interface OwnManager {
  /** The variables with which it is found. */
  environment: Environment;
  leave(): Promise<void>;
}

/** A manager for the time of one run. It keeps its records where `serve` does, so that a crash loses no rental. */
export async function startOwnManager(
  { demo }: { demo?: boolean },
  interruptions: Interruptions,
): Promise<OwnManager | undefined> {
  const closers: (() => unknown)[] = [];
  async function close() {
    for (const closer of closers.splice(0).reverse()) await closer();
  }

  async function simulatedConfig(): Promise<Config> {
    const DATA_DIR = await mkdtemp(join(tmpdir(), "vast-manager-demo-"));
    closers.push(() => rm(DATA_DIR, { recursive: true, force: true }));
    const simulator = await startSimulator({ machines: 1_500, workers: true, bootSeconds: 2, heartbeatSeconds: 0.5 });
    closers.push(simulator.close);
    const vast = { url: simulator.url, apiKey: simulator.apiKey, pacing: false };
    return { ...demoConfig({ DATA_DIR, PORT: "0", MONITOR_CRON: "* * * * * *" }), vast };
  }

  try {
    const config: Config = { ...(demo ? await simulatedConfig() : liveConfig()), logLevel: "silent" };
    progress(demo ? "Starting a manager" : `Starting a manager for this run, on ${config.dataDir}`);
    const database = await openDatabase(config);
    closers.push(database.close);
    await requireNoCallers(database.db);
    // Rentals go on billing, so one stray failure must not take their monitor down.
    process.on("unhandledRejection", () => {});
    const manager = await startManager({ config, database, pages: "none", temporary: true });
    closers.push(manager.close);
    closers.push((await publishManager(manager)).close);
    return {
      environment: { DATA_DIR: config.dataDir, DATABASE_URL: config.databaseUrl },
      leave: () => seeRunsOut(database.db, interruptions).finally(close),
    };
  } catch (error) {
    await close();
    if (!(error instanceof DatabaseInUse)) throw error;
  }
}
