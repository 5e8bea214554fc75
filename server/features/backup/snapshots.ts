import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Uses } from "../../core/fleet/services";
import type { Feature } from "../../core/monitor/jobs";
import { later, MINUTE } from "../../lib/clock";
import type { Config } from "../../lib/config";
import { messageOf } from "../../lib/errors";
import { syncConditions } from "../../store";
import { dump } from "./dump";
import { BACKUP_SUFFIX } from "./format";
import { saveBackup, stamp, UNFINISHED_SUFFIX } from "./save";

export const snapshotDirectory = (config: Config) => join(config.dataDir, "snapshots");

/** The embedded database never syncs its files, so a power cut can ruin it. Its snapshots are synced. */
export const snapshots: Feature = ({ config, database }) => {
  const wanted = database.kind === "embedded" && !config.demo && config.snapshots.everyMinutes > 0;
  return { jobs: wanted ? [{ name: "snapshot", everyMs: MINUTE, run: snapshotIfDue }] : [] };
};

async function snapshotIfDue(services: Uses<"config" | "database" | "installationId" | "signal">): Promise<void> {
  try {
    await takeSnapshot(services);
    await syncConditions(services, ["snapshot_failed"], []);
  } catch (error) {
    services.signal.throwIfAborted();
    // Without the path's time, so that each retry does not look like a new failure.
    const message = `The embedded database has no fresh snapshot: ${messageOf(error).replace(/^.* written: /, "")}`;
    await syncConditions(services, ["snapshot_failed"], [{ kind: "snapshot_failed", message }]);
  }
}

async function takeSnapshot({
  config,
  database,
  clock,
  installationId,
  signal,
}: Uses<"config" | "database" | "installationId" | "signal">): Promise<void> {
  const directory = snapshotDirectory(config);
  const nameAt = (at: Date) => `${stamp(at)}-${installationId}${BACKUP_SUFFIX}`;
  const files = existsSync(directory) ? await readdir(directory) : [];
  // Only this installation's: a manager that starts on an empty database must not push out those of the lost one.
  const own = files.filter((name) => /^\d/.test(name) && name.endsWith(`-${installationId}${BACKUP_SUFFIX}`)).sort();
  const now = clock.now();
  const freshAfter = nameAt(later(now, -config.snapshots.everyMinutes * MINUTE));
  if (own.some((name) => name > freshAfter && name <= nameAt(now))) return;

  for (const name of files) if (name.endsWith(UNFINISHED_SUFFIX)) await rm(join(directory, name));
  await saveBackup(join(directory, nameAt(now)), (file) => dump(database, clock, file, { logs: false, signal }));
  for (const name of own.reverse().slice(config.snapshots.kept - 1)) await rm(join(directory, name));
}
