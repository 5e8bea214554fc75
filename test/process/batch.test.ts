import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startSimulator } from "../../server/simulator";
import { canRunScript, containerOf } from "../features/workers/container";
import { freePort } from "../support/ports";
import { liveEnvironment, startManagerProcess, tempDirectory } from "../support/process";

const TASKS = 200;

test.runIf(canRunScript)("a batch runs from zero to zero, though two workers and the manager are killed", async () => {
  const vast = await startSimulator({ machines: 0, quirks: { stopSeconds: 0 } });
  onTestFinished(() => vast.close());
  for (let index = 0; index < 12; index++) vast.addOffer({ dph_total: 0.3 + index / 100 });
  const port = await freePort();
  const env = liveEnvironment(vast, { PORT: String(port), PUBLIC_URL: `http://127.0.0.1:${port}` });
  let manager = await startManagerProcess(env);
  const { api } = manager;

  // Vast's part: each rental's container starts, and goes with it.
  const containers = new Map();
  async function host() {
    for (const rental of vast.rentals().filter(({ id }) => !containers.has(id))) {
      containers.set(rental.id, containerOf(rental, { VAST_MANAGER_TICK: "0.2" }));
      containers.get(rental.id).start();
    }
  }
  const listed = async (state) => (await api.query("tasks.list", { state })).tasks;
  const until = (check) => expect.poll(() => host().then(check), { interval: 200, timeout: 90_000 }).toBe(true);
  const succeeded = (count) => until(async () => (await listed("succeeded")).length >= count);

  const runs = join(tempDirectory(), "runs");
  const readStarts = () => readFileSync(runs, { encoding: "utf8", flag: "a+" }).split("\n").slice(0, -1).map(Number);
  await api.mutate("settings.update", { graceSeconds: 1 });
  await api.mutate("workloads.save", { name: "batch", image: "example/batch:1", taskSlots: 2 });
  await api.mutate("scaler.configure", { workload: "batch", mode: "auto", maxInstances: 3, taskIdleMinutes: 0.01 });
  // The 40th and the 150th last until their first worker is killed.
  const command = `echo $TASK_ID >>${runs}; case $TASK_ID.$TASK_ATTEMPT in 40.1 | 150.1) sleep 600 ;; esac; sleep 0.1`;
  await api.mutate("tasks.submit", { workload: "batch", maxAttempts: 1, tasks: Array(TASKS).fill({ command }) });

  async function killWorkerOf(id) {
    await until(() => readStarts().includes(id));
    const { vastId } = await api.query("instances.get", { id: (await api.query("tasks.get", { id })).instanceId });
    await containers.get(vastId).stop();
    vast.exit(vastId);
  }
  await killWorkerOf(40);
  await succeeded(60);
  await manager.stop("SIGKILL");
  manager = await startManagerProcess(env);
  await killWorkerOf(150);
  await succeeded(TASKS);

  await until(() => vast.rentals().length === 0);
  const started = readStarts();
  const repeated = started.filter((id, index) => started.indexOf(id) !== index);
  const lost = (await listed("succeeded")).filter(({ attempts }) => attempts > 1).map(({ id }) => id);
  expect(new Set(started).size).toBe(TASKS);
  expect(repeated).toEqual(expect.arrayContaining([40, 150]));
  expect(lost).toEqual(expect.arrayContaining(repeated));
  // Only what was in the slots of the two workers.
  expect(lost.length).toBeLessThanOrEqual(4);
  const { events } = await api.query("events.list", { types: ["batch"] });
  expect(events.at(-1).reason).toContain("200 succeeded");
});
