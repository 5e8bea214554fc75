import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { PACKAGE_ROOT } from "../../server/lib/package-root";

// Inside the package, so that a bundle there finds its dependencies and the migrations.
export const CACHE = join(PACKAGE_ROOT, ".cache");

/** An embedded database as `initdb` leaves it, which takes seconds. It has no tables, so only PGlite can outdate it. */
export async function blankEmbedded() {
  const { version } = JSON.parse(
    await readFile(join(PACKAGE_ROOT, "node_modules/@electric-sql/pglite/package.json"), "utf8"),
  );
  const kept = join(CACHE, `pglite-${version}`);
  if (!existsSync(kept)) {
    await mkdir(CACHE, { recursive: true });
    const draft = await mkdtemp(`${kept}-`);
    const client = await PGlite.create(join(draft, "data"));
    await writeFile(join(draft, "data.tar"), (await client.dumpDataDir("none")).stream());
    await client.close();
    // Another run may have finished first.
    await rename(draft, kept).catch(() => rm(draft, { recursive: true }));
  }
  return { directory: join(kept, "data"), archive: join(kept, "data.tar") };
}
