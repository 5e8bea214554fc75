import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

const FIXTURES = join(import.meta.dirname, "../fixtures/released");

/** What each release left behind. make.test.ts says how it was recorded. */
export const RELEASES = readdirSync(FIXTURES).map((name) => {
  const directory = join(FIXTURES, name);
  const text = (file) => gunzipSync(readFileSync(join(directory, file))).toString();
  const backups = readdirSync(directory).filter((file) => file.endsWith("backup.jsonl.gz"));
  return {
    name,
    statements: text("database.sql.gz"),
    backups: backups.map((file) => [`${name}/${file}`, join(directory, file)]),
    workerScript: join(directory, "worker.sh"),
    ...JSON.parse(text("world.json.gz")),
  };
});
