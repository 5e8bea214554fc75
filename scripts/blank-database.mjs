import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { PGlite } from "@electric-sql/pglite";

const ROOT = join(import.meta.dirname, "..");
// Inside the package, so that a bundle there finds its dependencies and the migrations.
export const CACHE = join(ROOT, ".cache");

/** An embedded database as `initdb` leaves it, which takes seconds. It has no tables, so only PGlite can outdate it. */
export async function blankDatabase() {
  const { version } = JSON.parse(await readFile(join(ROOT, "node_modules/@electric-sql/pglite/package.json"), "utf8"));
  const kept = join(CACHE, `blank-database-${version}`);
  if (!existsSync(kept)) {
    await mkdir(CACHE, { recursive: true });
    const draft = await mkdtemp(`${kept}-`);
    const client = await PGlite.create(join(draft, "data"));
    const archive = await (await client.dumpDataDir("none")).arrayBuffer();
    await client.close();
    await writeFile(join(draft, "data.tar"), Buffer.from(archive));
    await writeFile(join(draft, "data.tar.gz"), gzipSync(archive));
    // Another run may have finished first.
    await rename(draft, kept).catch(() => rm(draft, { recursive: true }));
  }
  return { directory: join(kept, "data"), archive: join(kept, "data.tar"), packed: join(kept, "data.tar.gz") };
}
