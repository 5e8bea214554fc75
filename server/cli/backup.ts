import { existsSync, statSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join, resolve } from "node:path";
import { dump } from "../features/backup/dump";
import { BACKUP_SUFFIX, type Contents } from "../features/backup/format";
import { requireNoManager, restore, verifyBackup } from "../features/backup/restore";
import { saveBackup, stamp } from "../features/backup/save";
import { systemClock } from "../lib/clock";
import type { Config } from "../lib/config";
import { messageOf, SetupError } from "../lib/errors";
import { sum } from "../lib/sum";
import { plural } from "../lib/text";
import { type Database, DatabaseDamaged, DatabaseInUse } from "../store";
import { embeddedDirectory, installation, openDatabase } from "../store/db/open";
import { type DataOptions, dataConfig, describeDatabase, type Link, withLink } from "./link";
import { type OutputOptions, print } from "./terminal/output";
import { readConfig } from "./wiring/config";

const fileName = (prefix: string) => `${prefix}-${stamp(new Date())}${BACKUP_SUFFIX}`;

function describe({ createdAt, installation: { id, demo }, rows }: Contents) {
  const total = sum(Object.values(rows), (count) => count);
  const owner = `${demo ? "demo" : "live"} installation ${id}`;
  const inWords = `${owner} as of ${createdAt}: ${plural(rows.instances ?? 0, "instance")}, ${plural(total, "row")} in all`;
  return { facts: { createdAt, installationId: id, demo, rows }, inWords };
}

export async function backUp(target = ".", options: DataOptions & { force?: boolean; logs: boolean }): Promise<void> {
  const { logs } = options;
  if (target === "-") {
    if (process.stdout.isTTY) throw new SetupError("A backup is binary. Redirect it to a file, or name one.");
    return withLink(dataConfig(options), (link) =>
      link.dump(process.stdout, { logs }).catch((error) => {
        throw new SetupError(`The backup is incomplete: ${messageOf(error)}`);
      }),
    );
  }
  const isDirectory = target.endsWith("/") || (existsSync(target) && statSync(target).isDirectory());
  const file = resolve(target, isDirectory ? fileName("vast-manager") : "");
  if (existsSync(file) && !options.force) throw new SetupError(`${file} exists. Add --force to replace it.`);

  const save = (link: Link) => saveBackup(file, (destination) => link.dump(destination, { logs }));
  const { facts, inWords } = describe(await withLink(dataConfig(options), save));
  print(options, { file, ...facts }, [`Saved ${inWords}`, `${file} holds secrets; keep it private.`]);
}

export async function restoreFrom(file: string, options: OutputOptions & { check?: boolean; force?: boolean }) {
  const backup = await verifyBackup(file);
  const { facts, inWords } = describe(backup);
  if (options.check) return print(options, facts, [`${file} is whole. It holds ${inWords}`]);

  const config = { ...readConfig(process.env), demo: backup.installation.demo };
  const { database, setAside } = await openForRestore(config, options.force);
  try {
    const replaced = setAside ?? (await saveWhatIsThere(config, database, options.force));
    const notes = await restore(database, systemClock, file, backup);
    print(options, { ...facts, replaced, notes }, [
      `Restored ${inWords}`,
      `Into ${describeDatabase(config)}${replaced ? `. What was there is kept in ${replaced}` : ""}`,
      ...notes.map((note) => `- ${note}`),
      "Make sure that no other manager runs this fleet, then start this one. It checks Vast before it acts.",
    ]);
  } finally {
    await database.close();
  }
}

async function openForRestore(config: Config, force = false): Promise<{ database: Database; setAside?: string }> {
  try {
    return { database: await openDatabase(config) };
  } catch (error) {
    const directory = embeddedDirectory(config);
    if (error instanceof DatabaseInUse)
      throw new SetupError(`A vast-manager is using ${directory}. Stop it, then restore.`);
    if (!(error instanceof DatabaseDamaged && force)) throw error;
    const setAside = `${directory}-damaged-${stamp(new Date())}`;
    await rename(directory, setAside);
    return { database: await openDatabase(config), setAside };
  }
}

/** Returns the file that it saved, or null if the database is unused. */
async function saveWhatIsThere(config: Config, database: Database, force = false): Promise<string | null> {
  await requireNoManager(database.db);
  const present = await installation.read(database.db);
  if (!present) return null;
  const place = describeDatabase(config);
  if (config.demo && !present.demo) throw new SetupError(`${place} holds a live fleet, which a demo never replaces`);
  if (!force) throw new SetupError(`${place} has data already. Add --force to replace it; a copy is saved first.`);
  const file = join(config.dataDir, fileName("before-restore"));
  await saveBackup(file, (destination) => dump(database, systemClock, destination));
  return file;
}
