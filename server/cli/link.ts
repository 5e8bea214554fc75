import { existsSync } from "node:fs";
import type { Writable } from "node:stream";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { localUrl } from "../api/http/listen";
import { dump } from "../features/backup/dump";
import { isManagerConnected } from "../features/backup/restore";
import { SECOND, systemClock } from "../lib/clock";
import type { Config } from "../lib/config";
import { SetupError } from "../lib/errors";
import { type Database, DatabaseInUse } from "../store";
import { embeddedDirectory, installation, openDatabase } from "../store/db/open";
import { askManager, findControl } from "./control";
import type { ControlAddress } from "./remote/control-file";
import { runTask, type TaskName, type Tasks } from "./tasks";
import type { OutputOptions } from "./terminal/output";
import { demoConfig, readConfig } from "./wiring/config";
import { createServices } from "./wiring/services";

const PATIENCE_MS = 60 * SECOND;

export interface DataOptions extends OutputOptions {
  demo?: boolean;
}

/** A command's way to the stored data, whether or not a manager is running on it. */
export interface Link {
  running: boolean;
  managerUrl: string;
  run<Name extends TaskName>(task: Name, ...input: Parameters<Tasks[Name]>): Promise<Awaited<ReturnType<Tasks[Name]>>>;
  dump(destination: Writable, options: { logs: boolean }): Promise<void>;
}

export class NoData extends SetupError {}

/** Stored data needs no key, so a shell without the key still means the live fleet, if there is one. */
export function dataConfig({ demo }: DataOptions): Config {
  if (demo) return demoConfig(process.env);
  const config = readConfig(process.env);
  const hasLiveData = existsSync(embeddedDirectory({ ...config, demo: false }));
  return { ...config, demo: config.demo && !hasLiveData };
}

export function describeDatabase(config: Config): string {
  if (!config.databaseUrl) return embeddedDirectory(config);
  const url = URL.parse(config.databaseUrl);
  return url ? `PostgreSQL at ${url.host}${url.pathname}` : "PostgreSQL";
}

/** With `maySetUp` and a key, it makes a live installation where there is none. */
export async function withLink<Result>(
  config: Config,
  work: (link: Link) => Promise<Result>,
  { maySetUp = false } = {},
): Promise<Result> {
  const setUp = maySetUp && config.vast.apiKey !== "";
  if (!setUp && !config.databaseUrl && !existsSync(embeddedDirectory(config))) throw noData(config.dataDir);
  const giveUpAt = Date.now() + PATIENCE_MS;
  for (;;) {
    const database = await openDatabase(config).catch((error) => {
      if (!(error instanceof DatabaseInUse) || Date.now() > giveUpAt) throw error;
    });
    if (database) return withOwnLink(config, database, work, setUp).finally(database.close);
    const address = await findControl(config);
    if (address) return work(linkThrough(address));
    await systemClock.sleep(SECOND / 4);
  }
}

function noData(place: string): NoData {
  return new NoData(
    `There is no data in ${place}. Start the manager once, or run this with its DATA_DIR or DATABASE_URL.`,
  );
}

function linkThrough(address: ControlAddress): Link {
  return {
    running: true,
    managerUrl: address.managerUrl,
    run: async (task, ...[input]) => (await json(await askManager(address, "/task", { task, input }))) as never,
    dump: async (destination, options) => pipeline(await askManager(address, "/backup", options), destination),
  };
}

async function withOwnLink<Result>(
  config: Config,
  database: Database,
  work: (link: Link) => Promise<Result>,
  setUp: boolean,
) {
  const stored = await installation.read(database.db);
  if (!stored && !setUp) throw noData(describeDatabase(config));
  if (!stored) console.error(`There was no data in ${describeDatabase(config)}, so it is set up now.`);
  const demo = stored?.demo ?? false;
  const services = await createServices({
    config: { ...config, demo, logLevel: "silent" },
    database,
    // Once it is aborted, no call to Vast can leave.
    signal: demo || config.vast.apiKey === "" ? AbortSignal.abort() : new AbortController().signal,
  });
  try {
    return await work({
      running: await isManagerConnected(database.db),
      managerUrl: config.publicUrl ?? localUrl(config),
      run: (task, ...[input]) => runTask(services, task, input) as never,
      dump: (destination, options) => dump(database, systemClock, destination, options),
    });
  } finally {
    await services.feed.stop();
  }
}
