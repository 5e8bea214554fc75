import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PRESETS } from "../../../server/core/workloads/presets";
import { embeddedTest } from "../../support/database";
import { startFleet } from "../../support/fleet";
import { tempDirectory } from "../../support/process";

embeddedTest("the presets for vLLM and batch jobs save as they stand, and find a machine that runs them", async () => {
  const fleet = await startFleet({ simulator: { machines: 100 } });
  const presets = await fleet.api.query("workloads.presets");

  for (const { workload } of [presets.vllm, presets.batch]) {
    await fleet.api.mutate("workloads.save", workload);
    const { workloads } = await fleet.api.query("workloads.list");
    expect(workloads.find(({ name }) => name === workload.name)).toMatchObject(workload);
    const { offers, warnings } = await fleet.api.query("offers.search", { workload: workload.name });
    expect(warnings).toEqual([]);
    const { id } = await fleet.run({ deploy: { workload: workload.name, offerId: offers[0].id } });
    const { state, vastId } = await fleet.instance(id);
    expect([state, fleet.vast.rental(vastId).image]).toEqual(["running", workload.image]);
  }
  expect(fleet.vast.rentals()[0].env).toMatchObject({ "-p 8000:8000": "1" });
});

test("the vLLM preset keeps its key off the command line, and says when it has none", () => {
  const { commands, env } = PRESETS.vllm.workload;
  const bin = tempDirectory();
  writeFileSync(join(bin, "vllm"), '#!/bin/sh\necho "$1 $2, key $(printenv VLLM_API_KEY || echo unset)"', {
    mode: 0o755,
  });
  const run = (VLLM_API_KEY) =>
    spawnSync("sh", ["-c", commands.run], {
      env: { ...env, VLLM_API_KEY, PATH: `${bin}:/usr/bin:/bin` },
      encoding: "utf8",
    }).stdout;

  expect(run("sesame")).toBe("serve Qwen/Qwen3-0.6B, key sesame\n");
  expect(run("")).toMatch(/anyone can use this server\n.*key unset/);
});
