import { fileURLToPath } from "node:url";

// This file and the bundle in dist/ both sit one level below the root.
export const PACKAGE_ROOT = fileURLToPath(new URL("..", import.meta.url));
