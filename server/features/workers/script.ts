import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/package-root";

const read = (path: string) => readFileSync(join(PACKAGE_ROOT, "public", path), "utf8");

/** The worker script as one file: each line that sources a part gives way to that part. */
export function assembleWorkerScript(): string {
  return read("worker.sh")
    .replace(/^\. "\$\{0%\/\*\}\/(worker\/\w+\.sh)"$/gm, (_, part: string) => read(part))
    .replace(/^# shellcheck (source|shell)=.*\n/gm, "");
}
