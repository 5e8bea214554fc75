import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { sql } from "drizzle-orm";
import { onTestFinished } from "vitest";
import { dump } from "../../../server/features/backup/dump";
import { sealed } from "../../../server/features/backup/format";
import { restore, verifyBackup } from "../../../server/features/backup/restore";
import { saveBackup } from "../../../server/features/backup/save";
import { TABLES } from "../../../server/features/backup/tables";
import { emptyDatabase } from "../../support/database";
import { tempDirectory } from "../../support/process";

export const newFile = () => join(tempDirectory(), "backup.jsonl.gz");

export async function backUp({ services: { database, clock } }) {
  const file = newFile();
  await saveBackup(file, (destination) => dump(database, clock, destination));
  return file;
}

export async function restoreInto(database, clock, file) {
  return restore(database, clock, file, await verifyBackup(file));
}

/** Stops the fleet's manager, restores `file` over its data, and starts it again. Returns the restore's notes. */
export async function rollBack(fleet, file) {
  let notes;
  await fleet.restart(async () => {
    notes = await restoreInto(fleet.services.database, fleet.clock, file);
  });
  return notes;
}

export async function spareDatabase() {
  const database = await emptyDatabase();
  onTestFinished(database.close);
  return database;
}

/** Every row of every table, with times in UTC. */
export async function allRows(database) {
  const tables = {};
  await database.db.transaction(async (db) => {
    await db.execute(sql`set local time zone 'UTC'`);
    for (const table of TABLES) {
      const rows = await db
        .select({ json: sql`row_to_json(stored.*)::text` })
        .from(sql`${sql.identifier(table)} stored`);
      tables[table] = rows
        .map(({ json }) => json)
        .sort()
        .map((json) => JSON.parse(json));
    }
  });
  return tables;
}

export const linesOf = (file) => gunzipSync(readFileSync(file)).toString().trimEnd().split("\n");

export function fileOf(lines) {
  const file = newFile();
  writeFileSync(file, gzipSync(lines.map((line) => `${line}\n`).join("")));
  return file;
}

/** A backup with its header and rows changed by `edit`, and a checksum that matches. */
export async function edited(file, edit) {
  const [header, ...rows] = linesOf(file)
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  edit(header, rows);
  const lines = [];
  for await (const line of sealed([header, ...rows].map((each) => `${JSON.stringify(each)}\n`)))
    lines.push(line.trimEnd());
  return fileOf(lines);
}
