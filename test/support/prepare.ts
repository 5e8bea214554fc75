import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { blankDatabase, CACHE } from "../../scripts/blank-database.mjs";
import { PACKAGE_ROOT } from "../../server/lib/package-root";
import { bundleForNode } from "./bundle";
import { dropPostgresDatabases, newDatabasePrefix, POSTGRES_URL } from "./postgres";

// The check of the packed package starts from the archive that the build leaves, which is slower to unpack.
const copyInsteadOfInitdb = {
  name: "copy instead of initdb",
  setup({ onResolve }) {
    const path = join(PACKAGE_ROOT, "test/support/copied-pglite.ts");
    onResolve({ filter: /^@electric-sql\/pglite$/ }, ({ importer }) =>
      importer.endsWith("pglite-worker.ts") ? { path } : null,
    );
  },
};

/** Runs once before the tests, and makes what each would otherwise make for itself. */
export default async function prepare(project) {
  const blank = await blankDatabase();
  const directory = await mkdtemp(join(CACHE, "run-"));
  const cli = join(directory, "cli.js");
  const bundle = () =>
    bundleForNode({
      entryPoints: {
        cli: join(PACKAGE_ROOT, "server/main.ts"),
        "pglite-worker": join(PACKAGE_ROOT, "server/store/db/pglite-worker.ts"),
      },
      splitting: true,
      external: ["next"],
      define: { BLANK_DIRECTORY: JSON.stringify(blank.directory) },
      plugins: [copyInsteadOfInitdb],
      outdir: directory,
    });
  await bundle();
  project.onTestsRerun(bundle);
  project.provide("cli", cli);
  project.provide("blankArchive", blank.archive);
  const run = newDatabasePrefix();
  project.provide("run", run);
  return () => Promise.all([rm(directory, { recursive: true }), POSTGRES_URL && dropPostgresDatabases(run)]);
}
