import { copyFile, rm } from "node:fs/promises";
import { build } from "esbuild";
import { blankDatabase } from "./blank-database.mjs";

await rm("dist/chunks", { recursive: true, force: true });
await build({
  entryPoints: {
    cli: "server/main.ts",
    client: "server/api/client.ts",
    // Beside the chunk that starts it.
    "chunks/pglite-worker": "server/store/db/pglite-worker.ts",
  },
  bundle: true,
  // Each command loads only what it imports.
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
  platform: "node",
  format: "esm",
  packages: "external",
  sourcemap: true,
  logLevel: "warning",
  outdir: "dist",
});
await copyFile((await blankDatabase()).packed, "dist/chunks/blank-database.tar.gz");
