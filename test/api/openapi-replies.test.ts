import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

// In a process of its own, since the compiler's memory would stay with this worker.
test("the generated schemas of replies match today's types", async () => {
  const check = promisify(execFile)("npm", ["run", "--silent", "openapi", "--", "--check"]);
  await expect(check).resolves.toBeDefined();
});
