import { createRequire } from "node:module";
import { dirname } from "node:path";

// By name, because this file and the bundle in dist/ lie at different depths.
export const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve("#package"));
