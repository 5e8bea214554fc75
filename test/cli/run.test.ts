import { expect, test } from "vitest";
import { filterOf, rank } from "../../server/cli/one-off/choose";
import { embeddedTest } from "../support/database";
import { ADMIN_TOKEN, startFleet } from "../support/fleet";
import { runCli, spawnCli } from "../support/process";
import { newInstallation, simulator } from "./support";

const RUN = ["run", "--image", "example/job:1"];

embeddedTest("on a running manager it asks, passes over a faulty machine, and gives the command's status", async () => {
  const fleet = await startFleet({ realTime: true, simulator: { workers: true, heartbeatSeconds: 0.1 } });
  const { vast } = fleet;
  const offers = [{ dph_total: 0.3, defect: "gpu_error" }, { dph_total: 0.32 }].map((spec) => vast.addOffer(spec));
  const env = { VAST_MANAGER_URL: fleet.url, VAST_MANAGER_TOKEN: ADMIN_TOKEN };

  const unasked = await runCli([...RUN, "--", "true"], env);
  expect([unasked.code, vast.history()]).toEqual([255, []]);
  expect(unasked.stderr).toMatch(/at \$0\.30.*\$2\.00.*needs --yes/s);

  const { code, stdout, stderr } = await runCli([...RUN, "--yes", "--json", "--", "sleep 0; exit 3"], env);
  expect([code, JSON.parse(stdout)], stderr).toMatchObject([3, { exitCode: 3, problem: null, instanceId: 2 }]);
  expect(stderr).toContain("Error: ended with status 3");
  expect([vast.history().map(({ offerId }) => offerId), vast.rentals()]).toEqual([offers.map(({ id }) => id), []]);
});

embeddedTest("its own manager outlasts Ctrl+C, and sees out the rental of a second run", async () => {
  const vast = await simulator({ bootSeconds: 600, quirks: { destroySeconds: 1 } });
  for (const dph_total of [0.3, 0.31]) vast.addOffer({ dph_total });
  const env = await newInstallation(vast, { PUBLIC_URL: "" });
  const start = async (rentals) => {
    const command = spawnCli([...RUN, "--yes", "--", "true"], env);
    await expect.poll(() => vast.rentals(), { timeout: 120_000 }).toHaveLength(rentals);
    return command;
  };
  const [first, second] = [await start(1), await start(2)];

  first.child.kill("SIGINT");
  await expect.poll(() => first.output.stderr).toContain("The manager stays for instance 2");
  expect(vast.rentals()).toHaveLength(1);
  second.child.kill("SIGHUP");
  await expect.poll(() => second.output.stderr).toContain("Destroying");

  expect(await second.stop("SIGINT")).toMatchObject({ code: 130, stderr: expect.stringContaining("2 is gone") });
  expect([(await first.exited).code, vast.rentals()]).toEqual([130, []]);
});

embeddedTest("--demo needs no account, and without it a key is asked for", async () => {
  const [demo, live] = await Promise.all([
    runCli([...RUN, "--demo", "--gpu", "4090", "-y", "--", "sleep", "0"]),
    runCli([...RUN, "-y", "--", "true"]),
  ]);
  expect([demo.code, demo.stdout], demo.stderr).toEqual([0, expect.stringMatching(/simulated.*\nFinished\n$/)]);
  expect([live.code, live.stderr]).toEqual([255, expect.stringContaining("Set VAST_API_KEY")]);
});

test.for([
  ["RTX_4090", "RTX_4090"],
  [" nvidia geforce rtx-4090 ", "RTX_4090"],
  ["4090", "RTX_4090"],
  ["h100", "H100_SXM,H100_PCIE,H100_NVL"],
  ["RTX 6090", "RTX_6090"],
])("--gpu '%s' means %s", ([gpu, names]) => {
  expect(filterOf({ gpu, gpus: 2, filter: "dph<1" })).toBe(`num_gpus=2 gpu_name in [${names}] dph<1`);
});

test("the best offer is sound, lasts, and is cheap for its speed and its traffic", () => {
  const sound = { dphTotal: 0.4, dlperf: 100, reliability: 0.99, inetDown: 900, inetDownCost: 0, endsAt: null };
  const offers = Object.entries({
    banned: { dphTotal: 0.1, badHost: true },
    flaky: { dphTotal: 0.2, reliability: 0.8 },
    ending: { dphTotal: 0.21, endsAt: 60_000 },
    slow: { dphTotal: 0.3, dlperf: 50 },
    dearTraffic: { dphTotal: 0.35, inetDownCost: 0.01 },
    best: {},
  }).map(([id, own]) => ({ ...sound, id, ...own }));
  expect(rank(offers, { maxDollars: 2 }, 0).map(({ id }) => id)).toEqual([
    "best",
    "dearTraffic",
    "slow",
    "flaky",
    "ending",
  ]);
});
