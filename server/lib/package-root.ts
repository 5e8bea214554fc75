import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// By name, because this file and the bundle in dist/ lie at different depths.
export const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve("#package"));

export function readPackage(): Record<"name" | "version" | "description", string> {
  return JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));
}
