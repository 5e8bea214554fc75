import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { embeddedTest } from "../support/database";
import { liveEnvironment, runCli, startManagerProcess, tempDirectory } from "../support/process";
import { simulator } from "./support";

embeddedTest("serve reads .env, answers until SIGTERM, and then exits cleanly", async () => {
  const { ADMIN_TOKEN, ...inFile } = liveEnvironment(await simulator());
  const cwd = tempDirectory();
  writeFileSync(
    join(cwd, ".env"),
    Object.entries(inFile)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(""),
  );
  const manager = await startManagerProcess({ ADMIN_TOKEN }, { cwd });

  expect(await manager.api.query("fleet.status")).toMatchObject({ demo: false });
  expect(await manager.stop()).toMatchObject({ code: 0, stderr: "" });
});

embeddedTest("demo uses neither the key, the database nor the live data that it is given", async () => {
  const vast = await simulator();
  const env = liveEnvironment(vast, { DATABASE_URL: vast.url.replace("http:", "postgres:") });
  const demo = await startManagerProcess(env, { command: "demo" });

  await expect.poll(async () => (await demo.api.query("instances.summary")).counts.running).toBeGreaterThan(0);
  const killCodes = async () => (await demo.api.query("instances.list")).instances.map(({ killCode }) => killCode);
  await expect.poll(killCodes).toContainEqual(expect.stringMatching(/^(pull|container)_error$/));
  expect(vast.calls).toEqual([]);
  expect(existsSync(join(env.DATA_DIR, "live"))).toBe(false);
});

embeddedTest("--version is the package's, and a mistake is named without a stack", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect((await runCli(["--version"])).stdout).toBe(`${version}\n`);
  expect(await runCli(["serve", "--port", "eighty"])).toMatchObject({
    code: 1,
    stderr: "PORT must be a port number from 0 to 65535\n",
  });
});
