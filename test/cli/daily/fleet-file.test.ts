import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { EXIT } from "../../../server/cli/remote/failures";
import { readDocument } from "../../../server/features/fleet-file/document";
import { variablesNamedIn } from "../../../server/features/fleet-file/references";
import { embeddedTest } from "../../support/database";
import { startFleet } from "../../support/fleet";
import { tempDirectory } from "../../support/process";
import { commandsFor } from "../remote/support";

embeddedTest("export, diff and apply go through a file, with its secrets from the environment", async () => {
  const fleet = await startFleet({ workload: { env: { KEY: "the-old-secret" }, commands: { run: `echo \${HOME}` } } });
  const { run } = commandsFor(fleet, { FLEET_RENDER_KEY: "the-new-secret" });
  const file = join(tempDirectory(), "fleet.yaml");

  expect((await run("export", file)).code).toBe(0);
  const text = readFileSync(file, "utf8");
  expect(variablesNamedIn(readDocument(text).values)).toEqual(["FLEET_RENDER_KEY"]);
  // As PowerShell saves it.
  writeFileSync(file, `\ufeff${text.replace(/mode: .*/, "mode: auto").replaceAll("\n", "\r\n")}`, "utf16le");
  writeFileSync(`${file}.wrong`, "settings:\n  maxDph: much");

  const [again, diff, unasked, wrong] = await Promise.all([
    run("export", file),
    run("diff", file),
    run("apply", file),
    run("diff", `${file}.wrong`),
  ]);
  expect(again).toMatchObject({ code: EXIT.failed, stderr: expect.stringContaining("--force") });
  expect(diff).toMatchObject({
    code: EXIT.differs,
    stdout: expect.stringMatching(/~ env.KEY: \(secret\)\n.*"off" → "auto"/),
  });
  expect(unasked).toMatchObject({
    code: EXIT.notConfirmed,
    stderr: expect.stringContaining("may add up to $1000.00/h"),
  });
  expect(wrong).toMatchObject({
    code: EXIT.failed,
    stderr: expect.stringContaining(".wrong, line 2: settings.maxDph:"),
  });

  expect(await run("apply", "-f", file, "--yes")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Applied 1 change"),
  });
  expect(await run("apply", file)).toMatchObject({ code: 0, stdout: "No changes.\n" });
});
