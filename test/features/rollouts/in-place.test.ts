import { describe, expect, test } from "vitest";
import { callsTo, hostRecord } from "../../core/fleet/support";
import { RELEASES } from "../../released/support";
import { startFleet, WORKLOAD } from "../../support/fleet";
import { canRunScript, containerOf } from "../workers/container";
import { IDLE, rentWorker } from "../workers/scripted";

const name = WORKLOAD;
const runOf = (version) => `trap 'echo ${version} finished >>story; exit' TERM; echo ${version} runs >>story; ${IDLE}`;
const FIRST = { setup: "echo fetched >>story", benchmark: "echo 100", run: runOf("first") };
const storyOf = ({ container }) => container.read("story").trim().split("\n");

async function startRunning(count) {
  const fleet = await startFleet({ workload: { commands: FIRST }, settings: { graceSeconds: 1 }, tickMs: 5000 });
  const workers = [];
  while (workers.length < count) workers.push(await rentWorker(fleet, FIRST, { minRate: 10 }));
  for (const worker of workers) worker.container.start();
  for (const worker of workers) await expect.poll(() => worker.container.read("story")).toContain("runs");
  for (const worker of workers) await worker.reaches("running");
  return { fleet, workers };
}

async function rollOut(fleet, commands, until, options = {}) {
  await fleet.api.mutate("workloads.save", { name, commands: { ...FIRST, ...commands } });
  await fleet.api.mutate("workloads.rollout", { name, ...options });
  async function look() {
    const [{ state, reason }] = (await fleet.api.query("workloads.rollouts")).rollouts;
    // Scripts keep real time, so no deadline may run while one goes back to its old commands.
    await fleet.pass(state === "running" ? 5 : 0.01);
    await fleet.runJob("rollouts");
    const { instances } = await fleet.api.query("instances.list");
    return { state, reason, settled: instances.every(({ trial, ready }) => !trial && ready) };
  }
  await expect.poll(look, { interval: 300, timeout: 90_000 }).toMatchObject({ ...until, settled: true });
}

describe.skipIf(!canRunScript)("a rollout of new commands", () => {
  test("lets each run finish, keeps the disk and the benchmark, and rents nothing", async () => {
    const { fleet, workers } = await startRunning(2);
    await rollOut(fleet, { run: runOf("second") }, { state: "done" });
    for (const worker of workers) {
      expect(storyOf(worker)).toEqual(["fetched", "first runs", "first finished", "second runs"]);
      expect(await worker.instance()).toMatchObject({ revision: 2, outdated: false, benchRate: 100 });
    }
    expect(callsTo(fleet, "create", "destroy", "reboot")).toHaveLength(2);
  });

  test.each([
    ["setup fails", { setup: "echo broken; exit 3" }, /status 3: broken/],
    ["benchmark misses the gate", { benchmark: "echo 5" }, /too slow/],
    ["benchmark is clearly slower", { benchmark: "echo 50" }, /slower/],
    ["run crashes", { run: "exit 7" }, /status 7/],
  ])("puts the old ones back on the canary if its %s", async (_, commands, reason) => {
    const { fleet, workers } = await startRunning(1);
    await rollOut(fleet, commands, { state: "stopped", reason: expect.stringMatching(reason) }, { watchMinutes: 60 });
    const [canary] = workers;
    expect(await canary.instance()).toMatchObject({ revision: 1, benchRate: 100 });
    // A slow benchmark still passes the gate, so the new run may have begun before the verdict.
    await expect.poll(() => storyOf(canary).join()).toMatch(/^fetched,first runs(,first finished,first runs){1,2}$/);
    expect((await hostRecord(fleet)).filter(({ failure }) => failure)).toEqual([]);
  });

  test("undoes a setup that hangs past its deadline, in place of killing the worker", async () => {
    const { fleet, workers } = await startRunning(1);
    await fleet.api.mutate("workloads.save", { name, deadlines: { registered: 30 } });
    await rollOut(fleet, { setup: IDLE }, { state: "stopped", reason: expect.stringContaining("deadline") });
    expect(await workers[0].instance()).toMatchObject({ revision: 1 });
  });

  test("reboots a worker whose script is the released one", async () => {
    const fleet = await startFleet({
      workload: { commands: FIRST },
      tickMs: 5000,
      simulator: { quirks: { rebootSeconds: 2 } },
    });
    const { id, vastId } = await fleet.rent();
    const { env, apiKey, body } = fleet.vast.rental(vastId);
    const container = containerOf({ id: vastId, env, apiKey, body, onstart: `exec sh '${RELEASES[0].workerScript}'` });
    container.start();
    await expect.poll(() => fleet.instance(id)).toMatchObject({ ready: true });
    async function rebootWhenAsked() {
      await expect.poll(() => callsTo(fleet, "reboot")).toHaveLength(1);
      await container.stop();
      container.start();
    }

    await Promise.all([rebootWhenAsked(), rollOut(fleet, { run: runOf("second") }, { state: "done" })]);
    expect(storyOf({ container })).toEqual(["fetched", "first runs", "second runs"]);
  });
});
