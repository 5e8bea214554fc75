import { mkdir, open } from "node:fs/promises";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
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
    const database = await wrapEmbedded(await PGlite.create(directory));
    return { ...database, close: () => database.close().finally(() => lock.close()) };
  } catch (error) {
    await lock.close();
    const remedy = `Replace it with a snapshot from ${join(directory, "..", "snapshots")}: vast-manager restore --force FILE`;
    throw new DatabaseDamaged(`The database in ${directory} cannot be opened (${messageOf(error)}). ${remedy}`);
  }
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
    close: () => client.close(),
  };
}
