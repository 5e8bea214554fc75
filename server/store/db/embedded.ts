import { once } from "node:events";
import { writeSync } from "node:fs";
import { mkdir, open } from "node:fs/promises";
import { join } from "node:path";
import type { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { tryLock } from "fs-native-extensions";
import { SECOND } from "../../lib/clock";
import { messageOf, SetupError } from "../../lib/errors";
import { withTimeout } from "../../lib/timeout";
import { type Database, DatabaseDamaged, DatabaseInUse, MIGRATIONS } from "./database";
import type { Backend } from "./pglite-backend";
import { connect } from "./pglite-client";
import { startThread } from "./pglite-thread";

/** A ping waits for the statement that is running, and a vacuum or a snapshot's copy can take seconds. */
const PING_PATIENCE_MS = 10 * SECOND;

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
  let backend: Backend | undefined;
  try {
    backend = await startThread(directory, (cause) => exitOnFailure(directory, cause));
    const database = await wrapEmbedded(backend);
    return { ...database, close: () => database.close().finally(() => lock.close()) };
  } catch (error) {
    await backend?.close();
    await lock.close();
    const remedy = `Replace it with a snapshot from ${join(directory, "..", "snapshots")}: vast-manager restore --force FILE`;
    throw new DatabaseDamaged(`The database in ${directory} cannot be opened (${messageOf(error)}). ${remedy}`);
  }
}

function exitOnFailure(directory: string, cause: string): never {
  const advice =
    "No rental is watched until the manager runs again. Free space on that disk if it is full, and start it.";
  writeSync(process.stderr.fd, `The database in ${directory} has failed: ${cause}. ${advice}\n`);
  process.exit(1);
}

export async function wrapEmbedded(backend: Backend): Promise<Database> {
  const client = await connect(backend);
  const db = drizzle({ client: client as unknown as PGlite, casing: "snake_case" });
  await migrate(db, MIGRATIONS);
  return {
    kind: "embedded",
    db,
    async listen(channel, onNotify) {
      await client.listen(channel, onNotify);
    },
    claimLeadership: async () => ({ term: 1 }),
    ping: () =>
      withTimeout(PING_PATIENCE_MS, undefined, (signal) =>
        Promise.race([client.ping(), once(signal, "abort").then(() => signal.throwIfAborted())]),
      ),
    close: client.close,
  };
}
