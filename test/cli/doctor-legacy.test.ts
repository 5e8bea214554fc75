import { expect } from "vitest";
import { checkLegacyListener } from "../../server/cli/check-workers";
import { readConfig } from "../../server/cli/wiring/config";
import { PRESETS } from "../../server/core/workloads/presets";
import { embeddedTest } from "../support/database";
import { runCli, startManagerProcess } from "../support/process";
import { newInstallation, simulator } from "./support";

embeddedTest("a CuZK workload fails the doctor until the legacy listener is set", async () => {
  const env = await newInstallation(await simulator());
  const { api } = await startManagerProcess(env);
  await api.mutate("workloads.save", { name: "render", image: "example/render:1" });
  await api.mutate("workloads.save", { ...PRESETS.cuzk.workload, image: "example/cuzk:1" });

  const { stdout } = await runCli(["doctor", "--json"], env);

  expect(JSON.parse(stdout).checks.filter(({ name }) => name === "Legacy listener")).toMatchObject([
    { status: "failed", detail: expect.stringMatching(/^cuzk .*LEGACY_LISTEN is off/) },
  ]);
  expect(await checkLegacyListener(readConfig({ ...env, LEGACY_LISTEN: "127.0.0.1:1235" }))).toEqual([]);
});
