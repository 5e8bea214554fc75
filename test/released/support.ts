import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";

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

/** Its live rentals have a revision, so that an edit outdates them. */
export async function expectEditsToOutdate(api) {
  const outdated = async () =>
    (await api.query("instances.list")).instances.find(({ state }) => state === "running").outdated;
  const [{ name, revision, image }] = (await api.query("workloads.list")).workloads;
  await api.mutate("workloads.save", { name, image: "example/next" });
  expect(await outdated()).toBe(true);
  const { revisions } = await api.query("workloads.revisions", { name });
  expect(revisions.at(-1)).toMatchObject({ parent: revision, differences: [{ field: "image", before: image }] });
}
