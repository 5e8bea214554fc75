import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { Config } from "../../lib/config";
import { SetupError } from "../../lib/errors";
import type { Database, Db } from "./database";
import { openPostgres } from "./postgres";
import { defineRecord } from "./records";

export async function openDatabase(config: Config): Promise<Database> {
  if (config.databaseUrl) return openPostgres(config.databaseUrl);
  // Loaded on demand, so that a PostgreSQL installation does not pay for it in memory.
  const { openEmbedded } = await import("./embedded");
  return openEmbedded(embeddedDirectory(config));
}

export function embeddedDirectory({ dataDir, demo }: Pick<Config, "dataDir" | "demo">): string {
  return join(dataDir, demo ? "demo" : "live");
}

export const installation = defineRecord<{ id: string; demo: boolean }>("installation");

/** The id that marks this installation's rentals, made on first use. */
export async function claimInstallation(db: Db, demo: boolean): Promise<string> {
  const stored = await installation.readOrCreate(db, { id: randomBytes(4).toString("hex"), demo });
  if (stored.demo === demo) return stored.id;
  throw new SetupError(
    demo
      ? "This database holds a live fleet, so it cannot open as a demo. Set VAST_API_KEY, or change DATABASE_URL."
      : "This database holds a demo, so it cannot run a live fleet. Point DATABASE_URL at another database.",
  );
}
