import { writeSync } from "node:fs";
import { mkdir, open } from "node:fs/promises";
import { join } from "node:path";
import { type Extension, PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { tryLock } from "fs-native-extensions";
import { messageOf, SetupError } from "../../lib/errors";
import { type Database, DatabaseDamaged, DatabaseInUse, MIGRATIONS } from "./database";
import { withPreparedStatements } from "./prepared";

export async function openEmbedded(directory: string): Promise<Database> {
  const lock = await mkdir(directory, { recursive: true, mode: 0o700 })
    .then(() => open(`${directory}.lock`, "a+"))
    .catch((error) => {
      throw new SetupError(`DATA_DIR cannot be written: ${messageOf(error)}`);
    });
  // Two processes on one PGlite directory silently lose rows. The kernel frees this lock after a crash.
  if (!tryLock(lock.fd)) {
    await lock.close();
    throw new DatabaseInUse(
      `Another vast-manager is using ${directory}. Stop it, choose another DATA_DIR, or share PostgreSQL with DATABASE_URL.`,
    );
  }
  try {
    const { extension, arm } = exitOnPanic(directory);
    const database = await wrapEmbedded(await PGlite.create(directory, { extensions: { extension } }));
    arm();
    return { ...database, close: () => database.close().finally(() => lock.close()) };
  } catch (error) {
    await lock.close();
    const remedy = `Replace it with a snapshot from ${join(directory, "..", "snapshots")}: vast-manager restore --force FILE`;
    throw new DatabaseDamaged(`The database in ${directory} cannot be opened (${messageOf(error)}). ${remedy}`);
  }
}

/**
 * After a panic, such as on a full disk, PGlite spins in its next query and never gives the thread back. So the process
 * ends from inside the call that panicked. Until `arm`, a panic is left to fail the opening.
 */
function exitOnPanic(directory: string) {
  let armed = false;
  function printErr(line: string) {
    const cause = armed && /\] (?:PANIC|FATAL):\s+(.*)/.exec(line)?.[1];
    if (!cause) return;
    const advice = "No rental is watched until the manager runs again. Free space on that disk, and start it.";
    writeSync(process.stderr.fd, `The database in ${directory} has failed: ${cause}. ${advice}\n`);
    process.exit(1);
  }
  const extension: Extension = {
    name: "exit on panic",
    setup: async (_, options) => ({ emscriptenOpts: { ...options, printErr } }),
  };
  return { extension, arm: () => (armed = true) };
}

export async function wrapEmbedded(client: PGlite): Promise<Database> {
  const db = drizzle({ client: withPreparedStatements(client), casing: "snake_case" });
  await migrate(db, MIGRATIONS);
  return {
    kind: "embedded",
    db,
    async listen(channel, onNotify) {
      await client.listen(channel, onNotify);
    },
    claimLeadership: async () => ({ term: 1 }),
    // It runs on this thread, and the process ends if it fails.
    ping: async () => {},
    close: () => client.close(),
  };
}
