import { rm } from "node:fs/promises";
import { build } from "esbuild";

await rm("dist/chunks", { recursive: true, force: true });
await build({
  entryPoints: { cli: "server/main.ts", client: "server/api/client.ts" },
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
