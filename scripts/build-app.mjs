import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

// Telemetry has no config switch.
const next = createRequire(import.meta.url).resolve("next/dist/bin/next");
execFileSync(process.execPath, [next, "build"], {
  stdio: "inherit",
  env: { ...process.env, NEXT_TELEMETRY_DISABLED: "1" },
});
