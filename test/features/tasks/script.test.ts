import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { startFleet, WORKLOAD } from "../../support/fleet";
import { freePort } from "../../support/ports";
import { tempDirectory } from "../../support/process";
import { lacksProgram } from "../../support/programs";
import { canRunScript, pathOf } from "../workers/container";
import { IDLE, rentWorker, waitFor } from "../workers/scripted";

async function startWorker(commands, workload, prepare = undefined) {
  const fleet = await startFleet();
  const worker = await rentWorker(fleet, commands, workload);
  prepare?.(worker.container);
  worker.container.start();
  const { api } = fleet;
  const task = (id) => api.query("tasks.get", { id });
  return {
    ...worker,
    api,
    tick: () => fleet.clock.advance(1),
    task,
    submit: (tasks, more = {}) => api.mutate("tasks.submit", { workload: WORKLOAD, tasks, maxAttempts: 1, ...more }),
    lines: async (id) => (await api.query("tasks.log", { id })).lines.map(({ text }) => text),
    ends: (id, state) => expect.poll(async () => (await task(id)).state).toBe(state),
  };
}

const isAlive = (container, file) => existsSync(`/proc/${container.read(file).trim()}/cwd`);

describe.runIf(canRunScript)("the worker script", () => {
  test("runs tasks side by side with their variables, and ends them on a timeout or a cancel", async () => {
    const withBusyBox = (container) => pathOf("busybox") && container.installBusyBox();
    const worker = await startWorker({}, { taskSlots: 2 }, withBusyBox);
    const { api, container, submit, lines, ends } = worker;
    const odd = `a 'b' "c" $(touch pwned)\n✓`;
    await submit([
      {
        command: `echo "$TASK_ID $TASK_ATTEMPT $TASK_SLOT"; printf %s "$dir" >/dev/stderr; ${waitFor("second")}`,
        env: { dir: odd },
      },
      { command: '#!/usr/bin/awk -f\nBEGIN { print "slot " ENVIRON["TASK_SLOT"]; system("touch second"); exit 3 }' },
      { command: 'sleep 600 & echo $! >left; echo "$TASK_DIR" >scratch; seq 300000' },
    ]);
    await ends(1, "succeeded");
    expect(await lines(1)).toEqual(["1 1 0", ...odd.split("\n")]);
    await ends(2, "failed");
    expect([(await worker.task(2)).exitCode, await lines(2)]).toEqual([3, ["slot 1"]]);
    await ends(3, "succeeded");
    expect((await lines(3)).at(-1)).toBe("300000");
    expect([isAlive(container, "left"), container.read("pwned")]).toEqual([false, null]);
    await expect.poll(() => existsSync(container.read("scratch").trim())).toBe(false);

    await submit([{ command: "trap '' TERM; echo $$ >deaf; sleep 600" }], { timeoutMinutes: 1 / 60 });
    await submit([{ command: `trap 'touch saved; exit' TERM; echo begun; ${IDLE}` }]);
    await expect.poll(() => lines(5)).toEqual(["begun"]);
    await api.mutate("tasks.cancel", { ids: [5] });
    await expect.poll(() => container.read("saved")).toBe("");
    await ends(4, "failed");
    expect(await worker.task(4)).toMatchObject({ exitCode: 137, reason: "It ran past its timeout of 1 s" });
    expect([isAlive(container, "deaf"), (await worker.task(5)).state]).toEqual([false, "cancelled"]);

    await submit([{ command: "kill -9 $PPID" }, { command: "setsid sleep 5 & sleep 0.2" }]);
    await ends(6, "failed");
    await ends(7, "succeeded");
  });

  test("finishes its task in a drain, before `run` is signalled, and takes no other", async () => {
    const worker = await startWorker({ run: `trap 'touch signalled; exit' TERM; ${IDLE}` });
    const { api, id, submit, ends } = worker;
    await submit([{ command: `${waitFor("go")}; [ ! -f signalled ]` }, { command: "true" }]);
    await ends(1, "running");
    await api.mutate("instances.drain", { id });
    for (let beats = 0; beats < 2; beats++) {
      const { lastHeartbeatAt } = await worker.instance();
      worker.tick();
      await expect.poll(async () => (await worker.instance()).lastHeartbeatAt).not.toBe(lastHeartbeatAt);
    }
    worker.touch("go");
    await worker.reaches("killed");
    expect((await api.query("tasks.list")).tasks).toMatchObject([
      { state: "succeeded" },
      { state: "queued", attempts: 0 },
    ]);
    expect(worker.container.read("signalled")).toBe("");
  });
});

test.skipIf(!canRunScript || lacksProgram("rclone"))("the manual's task reads from and writes to S3", async () => {
  const example = (language) =>
    new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s").exec(readFileSync("docs/tasks.md", "utf8"))[1];
  const [root, port] = [tempDirectory(), await freePort()];
  const env = { ...JSON.parse(example("json")), RCLONE_CONFIG_STORE_ENDPOINT: `http://127.0.0.1:${port}` };
  mkdirSync(join(root, "jobs", "in"), { recursive: true });
  writeFileSync(join(root, "jobs", "in", "a b.txt"), "the input");
  const key = `${env.RCLONE_CONFIG_STORE_ACCESS_KEY_ID},${env.RCLONE_CONFIG_STORE_SECRET_ACCESS_KEY}`;
  const options = { env: { PATH: process.env.PATH, HOME: tempDirectory() }, stdio: "ignore" };
  const server = spawn("rclone", ["serve", "s3", root, "--addr", `127.0.0.1:${port}`, "--auth-key", key], options);
  onTestFinished(() => void server.kill("SIGKILL"));
  const { submit, ends } = await startWorker({}, { env });
  await expect.poll(() => fetch(env.RCLONE_CONFIG_STORE_ENDPOINT)).toBeDefined();

  await submit(["a b.txt", "missing.txt"].map((FILE) => ({ command: example("bash"), env: { FILE } })));
  await ends(1, "succeeded");
  await ends(2, "failed");
  expect(readdirSync(join(root, "jobs", "out"))).toEqual(["a b.txt.gz"]);
  expect(gunzipSync(readFileSync(join(root, "jobs", "out", "a b.txt.gz"))).toString()).toBe("the input");
});
