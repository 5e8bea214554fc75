import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { build } from "esbuild";
import { PACKAGE_ROOT } from "../../server/lib/package-root";
import { dropPostgresDatabases, POSTGRES_URL } from "./postgres";

// Inside the package, so that the bundle finds its dependencies and the migrations.
const CACHE = join(PACKAGE_ROOT, ".cache");

// The check of the packed package starts from nothing, with the real `initdb`.
const copyInsteadOfInitdb = {
  name: "copy instead of initdb",
  setup({ onResolve }) {
    const path = join(PACKAGE_ROOT, "test/support/copied-pglite.ts");
    onResolve({ filter: /^@electric-sql\/pglite$/ }, ({ importer }) =>
      importer.endsWith("embedded.ts") ? { path } : null,
    );
  },
};

/** Runs once before the tests, and makes what each would otherwise make for itself. */
export default async function prepare(project) {
  await mkdir(CACHE, { recursive: true });
  const directory = await mkdtemp(join(CACHE, "run-"));
  const cli = join(directory, "cli.js");
  const blank = await blankEmbedded();
  const bundle = () =>
    build({
      entryPoints: [join(PACKAGE_ROOT, "server", "main.ts")],
      bundle: true,
      platform: "node",
      format: "esm",
      // The rest is bundled, because Node takes longer to find a thousand modules than to run them.
      external: ["@electric-sql/pglite", "fs-native-extensions", "next", "ssh2"],
      banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
      define: { BLANK_DIRECTORY: JSON.stringify(blank.directory) },
      plugins: [copyInsteadOfInitdb],
      outfile: cli,
    });
  await bundle();
  project.onTestsRerun(bundle);
  project.provide("cli", cli);
  project.provide("blankArchive", blank.archive);
  const run = `test_${randomBytes(4).toString("hex")}`;
  project.provide("run", run);
  return () => Promise.all([rm(directory, { recursive: true }), POSTGRES_URL && dropPostgresDatabases(run)]);
}

/** An embedded database as `initdb` leaves it, which takes seconds. It has no tables, so only PGlite can outdate it. */
async function blankEmbedded() {
  const { version } = JSON.parse(
    await readFile(join(PACKAGE_ROOT, "node_modules/@electric-sql/pglite/package.json"), "utf8"),
  );
  const kept = join(CACHE, `pglite-${version}`);
  if (!existsSync(kept)) {
    const draft = await mkdtemp(`${kept}-`);
    const client = await PGlite.create(join(draft, "data"));
    await writeFile(join(draft, "data.tar"), (await client.dumpDataDir("none")).stream());
    await client.close();
    // Another run may have finished first.
    await rename(draft, kept).catch(() => rm(draft, { recursive: true }));
  }
  return { directory: join(kept, "data"), archive: join(kept, "data.tar") };
}
