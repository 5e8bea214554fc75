import { expect, test } from "vitest";
import { DAY, MINUTE, SECOND } from "../../../server/lib/clock";
import { WORKLOAD } from "../../support/fleet";
import { startQueue } from "./support";

const refusal = (code, text) => ({ code, message: expect.stringContaining(text) });
const decoded = (text) => Buffer.from(text, "base64").toString();

test("ready workers take tasks in order, as many as they have slots, and each gets its log, time and cost", async () => {
  const fleet = await startQueue({ workload: { taskSlots: 2, env: { KEY: "a-secret-value" } } });
  const { api, clock } = fleet;
  const [worker, sick] = [await fleet.worker({ dph_total: 0.36 }), await fleet.worker()];
  await sick.report("heartbeat", { health: "starting" });
  expect(await worker.beat()).not.toHaveProperty("tasks");

  const tasks = [{ command: ' echo "$A"\r\nls ', env: { A: "it's", B: 7 } }, { command: "b" }, { command: "c" }];
  const submitted = await api.mutate("tasks.submit", { workload: "RENDER", tasks });
  expect(submitted).toEqual({ batchId: 1, ids: [1, 2, 3], warnings: [expect.stringContaining("rents no worker")] });
  expect(await api.query("demand.get", { workload: WORKLOAD })).toMatchObject({ source: "tasks", queued: 3 });
  expect((await worker.beat()).tasks).toBe(true);
  expect((await sick.sync()).start).toEqual([]);

  const [first] = (await worker.sync()).start;
  expect(worker.ids()).toEqual([1, 2]);
  expect(decoded(first.command)).toBe('echo "$A"\nls');
  expect(decoded(first.env)).toBe(`export A='it'\\''s'\nexport B='7'\nexport TASK_ID='1'\nexport TASK_ATTEMPT='1'\n`);
  expect((await worker.sync()).start).toEqual([]);

  clock.advance(120 * SECOND);
  await worker.finish(0, { seconds: 100, output: "used a-secret-value\n" });
  expect(worker.ids()).toEqual([3]);
  const { dphTotal } = await fleet.instance(worker.id);
  const result = { state: "succeeded", attempts: 1, exitCode: 0, instanceId: worker.id, seconds: 100 };
  expect(await fleet.task(1)).toMatchObject({ ...result, cost: expect.closeTo((dphTotal / 2) * (100 / 3600), 8) });
  expect((await api.query("tasks.log", { id: 1 })).lines).toMatchObject([
    { source: "attempt 1", text: "used [redacted]" },
  ]);
  expect(await api.query("tasks.list", { batchId: 1, after: 1, limit: 1 })).toMatchObject({
    tasks: [{ id: 2 }],
    more: true,
  });
  expect((await api.query("tasks.list", { state: " Running" })).tasks).toMatchObject([{ id: 3 }]);
  expect((await fleet.batch()).counts).toEqual({ queued: 0, running: 1, succeeded: 2, failed: 0, cancelled: 0 });

  const { token } = await api.mutate("tokens.create", { name: "viewer", role: "viewer" });
  expect(await fleet.as(token).query("tasks.get", { id: 1 })).toMatchObject({ ...result, command: null, env: null });
  await expect(fleet.as(token).mutate("tasks.cancel", { ids: [3] })).rejects.toMatchObject({ code: "FORBIDDEN" });
});

test("workers that ask together never share a task", async () => {
  const fleet = await startQueue({ workload: { taskSlots: 3 } });
  const workers = [await fleet.worker(), await fleet.worker(), await fleet.worker()];
  await Promise.all([fleet.submit(20), fleet.submit(20)]);
  const ran = [];
  await Promise.all(
    workers.map(async (worker) => {
      for (await worker.sync(); worker.held.length > 0; await worker.finish()) ran.push(...worker.ids());
    }),
  );
  expect(ran.toSorted((a, b) => a - b)).toEqual(Array.from({ length: 40 }, (_, index) => index + 1));
  expect((await fleet.batch(2)).counts.succeeded).toBe(20);
});

test("a submit is all or nothing, is safe to repeat, and can add to its batch", async () => {
  const fleet = await startQueue();
  const { api } = fleet;
  const submit = (tasks, more) => api.mutate("tasks.submit", { workload: WORKLOAD, tasks, ...more });
  for (const [tasks, more, code, text] of [
    [[{ command: "a" }, { command: " " }], {}, "BAD_REQUEST", "tasks[1].command: must not be empty"],
    [[{ command: "a", env: { "A;B": "c" } }], {}, "BAD_REQUEST", "a variable's name is"],
    [[{ command: "a", env: { TASK_ID: "c" } }], {}, "BAD_REQUEST", "sets this variable itself"],
    [[{ comand: "a" }], {}, "BAD_REQUEST", "Did you mean tasks[].command?"],
    [[{ command: "a" }, { env: { A: "b" } }], {}, "BAD_REQUEST", "tasks[1].command: is needed"],
    [[], {}, "BAD_REQUEST", "at least one task"],
    [[{ command: "a" }], { batchId: 9 }, "NOT_FOUND", "no batch 9"],
  ]) {
    await expect(submit(tasks, more)).rejects.toMatchObject(refusal(code, text));
  }
  expect((await api.query("demand.get", { workload: WORKLOAD })).source).toBe("none");

  const twice = await Promise.all([1, 2].map(() => fleet.submit(2, { requestId: "click", maxAttempts: 5 })));
  expect(twice).toMatchObject([
    { batchId: 1, ids: [1, 2] },
    { batchId: 1, ids: [1, 2] },
  ]);
  await expect(fleet.submit(3, { requestId: "click" })).rejects.toMatchObject(refusal("CONFLICT", "other tasks"));
  expect(await submit([{ env: { A: "b" } }], { batchId: 1, command: "all", timeoutMinutes: 0.5 })).toMatchObject({
    batchId: 1,
    ids: [3],
  });
  expect(await fleet.task(3)).toMatchObject({ command: "all", place: 3, maxAttempts: 5, timeoutMinutes: 0.5 });
  await expect(fleet.submit(99_998, { batchId: 1 })).rejects.toMatchObject(refusal("BAD_REQUEST", "may have 100000"));

  await expect(api.mutate("workloads.delete", { name: WORKLOAD })).rejects.toMatchObject(
    refusal("CONFLICT", "batch 1"),
  );
  const otherSource = api.mutate("demand.configure", { workload: WORKLOAD, source: "none" });
  await expect(otherSource).rejects.toMatchObject(refusal("CONFLICT", "cancel them first"));
  await api.mutate("workloads.rename", { name: WORKLOAD, to: "frames" });
  expect((await api.query("tasks.list", { workload: "frames" })).tasks).toHaveLength(3);
});

test("a failed task runs again on another machine until its attempts are used, and can be retried", async () => {
  const fleet = await startQueue();
  const [one, other] = [await fleet.worker(), await fleet.worker()];
  await fleet.submit(1);
  await one.sync();
  await one.finish(7, { output: "first\n" });
  expect(one.ids()).toEqual([]);
  await other.sync();
  await other.finish(143, { timedOut: true });
  // It has failed on every machine that there is.
  expect(other.held).toEqual([{ id: 1, attempt: 3 }]);
  await other.finish(9, { output: "third\n" });
  const failed = await fleet.task(1);
  expect(failed).toMatchObject({ state: "failed", attempts: 3, exitCode: 9, reason: "It exited with status 9" });
  expect(failed.history.map(({ outcome }) => outcome)).toEqual(["failed", "timed_out", "failed"]);
  expect((await fleet.api.query("tasks.log", { id: 1, source: "attempt 3" })).lines).toMatchObject([{ text: "third" }]);

  expect(await fleet.api.mutate("tasks.retry", { batchId: 1 })).toEqual({ count: 1 });
  expect(await fleet.api.mutate("tasks.retry", { batchId: 1 })).toEqual({ count: 0 });
  await one.sync();
  await one.finish(1);
  await one.finish();
  expect(await fleet.task(1)).toMatchObject({ state: "succeeded", attempts: 5 });
});

test("a free worker does not wait for ever for a task that would rather run elsewhere", async () => {
  const fleet = await startQueue();
  const [one, busy] = [await fleet.worker(), await fleet.worker()];
  await fleet.submit(2);
  await one.sync();
  await busy.sync();
  await one.finish(1);
  expect(one.ids()).toEqual([]);
  fleet.clock.advance(5 * MINUTE);
  await one.sync();
  expect(one.ids()).toEqual([1]);
});

test("a lost reply costs no attempt, and a repeated or late result changes nothing", async () => {
  const fleet = await startQueue();
  const [worker, other] = [await fleet.worker(), await fleet.worker()];
  await fleet.submit(2, { maxAttempts: 1 });
  await worker.report("syncTasks", { bootId: "first", held: [] });
  await worker.sync();
  expect(worker.held).toEqual([{ id: 1, attempt: 1 }]);

  const result = (exitCode) => ({
    bootId: "first",
    held: [{ id: 1, attempt: 1, base64: btoa("late\n"), ended: { exitCode, seconds: 1 } }],
  });
  await other.report("syncTasks", result(0));
  expect(await fleet.taskStates()).toEqual(["running", "running"]);

  await worker.boot("second");
  await fleet.sweep();
  expect(await fleet.task(1)).toMatchObject({
    state: "queued",
    failures: 0,
    reason: `Instance ${worker.id} restarted`,
  });
  await other.sync();
  await other.finish();
  expect(other.held).toEqual([{ id: 1, attempt: 2 }]);
  expect((await worker.report("syncTasks", result(1))).start).toEqual([]);
  await other.report("syncTasks", { ...result(1), held: [...result(1).held, ...other.held] });
  expect(await fleet.task(1)).toMatchObject({ state: "running", attempts: 2, instanceId: other.id });
  expect((await fleet.api.query("tasks.log", { id: 1 })).lines).toEqual([]);
});

test("a task that takes down every worker is failed, and those beside it are not", async () => {
  const fleet = await startQueue({ workload: { taskSlots: 2 }, settings: { graceSeconds: 1 } });
  await fleet.submit(2, { maxAttempts: 1 });
  for (let lost = 0; lost < 3; lost++) {
    const worker = await fleet.worker();
    await worker.sync();
    expect(worker.ids()).toEqual(lost === 0 ? [1, 2] : [1]);
    await fleet.api.mutate("instances.kill", { id: worker.id });
    await fleet.sweep();
  }
  expect(await fleet.task(1)).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("It was lost 3 times"),
  });
  expect(await fleet.task(2)).toMatchObject({ state: "queued", attempts: 1 });
  expect((await fleet.events({ instanceId: 1 })).map(({ reason }) => reason)).toContainEqual(
    "It gave no result for 2 tasks: task 1 is queued again, task 2 is queued again",
  );
});

test("being outbid is never the task's doing", async () => {
  const fleet = await startQueue({ workload: { bid: 0.5 }, settings: { graceSeconds: 1 } });
  await fleet.submit(1, { maxAttempts: 1 });
  for (let lost = 0; lost < 3; lost++) {
    const worker = await fleet.worker({ min_bid: 0.1 });
    await worker.sync();
    fleet.vast.outbid(worker.vastId);
    await fleet.pass(40);
    await fleet.sweep();
  }
  expect(await fleet.task(1)).toMatchObject({
    state: "queued",
    attempts: 3,
    reason: expect.stringContaining("outbid"),
  });
});

test("the manager takes back a task that overstays its timeout, but not for the time that it was away itself", async () => {
  const fleet = await startQueue();
  const [stuck, done] = [await fleet.worker(), await fleet.worker()];
  await fleet.submit(2, { timeoutMinutes: 1, maxAttempts: 1 });
  await stuck.sync();
  await done.sync();
  await fleet.restart(() => fleet.clock.advance(30 * MINUTE));
  await fleet.sweep();
  await done.finish(0, { seconds: 20 });
  expect(await fleet.taskStates()).toEqual(["running", "succeeded"]);

  await fleet.pass(80, () => stuck.beat().then(fleet.sweep));
  expect(await fleet.task(1)).toMatchObject({ state: "failed", reason: "It ran past its timeout of 60 s" });
  expect((await stuck.sync()).stop).toEqual(["1.1"]);
});

test("a cancel stops a running task, whose slot is free once it has ended, and leaves finished ones alone", async () => {
  const fleet = await startQueue();
  const { api } = fleet;
  const worker = await fleet.worker();
  await fleet.submit(4);
  await worker.sync();
  await worker.finish();
  await expect(api.mutate("tasks.cancel", {})).rejects.toMatchObject(refusal("BAD_REQUEST", "by ids or by batchId"));
  await expect(api.mutate("tasks.cancel", { ids: [2, 9] })).rejects.toMatchObject(refusal("NOT_FOUND", "no task 9"));
  expect(await api.mutate("tasks.cancel", { ids: [1, 2] })).toEqual({ count: 1 });
  expect(await worker.sync()).toMatchObject({ stop: ["2.1"], start: [] });
  await worker.sync();
  expect(await api.mutate("tasks.cancel", { batchId: 1 })).toEqual({ count: 2 });
  await worker.finish();
  expect(await fleet.taskStates()).toEqual(["succeeded", "cancelled", "cancelled", "cancelled"]);
  expect(await api.mutate("tasks.retry", { batchId: 1 })).toEqual({ count: 0 });
  expect(await api.mutate("tasks.retry", { ids: [1, 2] })).toEqual({ count: 1 });
  expect(await api.mutate("tasks.retry", { batchId: 1, states: ["cancelled"] })).toEqual({ count: 2 });
  expect((await fleet.batch()).counts).toEqual({ queued: 3, running: 0, succeeded: 1, failed: 0, cancelled: 0 });
});

test("a worker whose every task fails is drained once others have shown that the tasks are sound", async () => {
  const fleet = await startQueue();
  const [broken, sound] = [await fleet.worker(), await fleet.worker()];
  await fleet.submit(12);
  await broken.sync();
  for (let each = 0; each < 10; each++) await broken.finish(1);
  await fleet.sweep();
  expect(await fleet.states()).toEqual(["running", "running"]);

  await sound.sync();
  for (let each = 0; each < 5; each++) await sound.finish();
  await fleet.sweep();
  expect(await fleet.states()).toEqual(["draining", "running"]);
  expect((await broken.finish(1)).start).toEqual([]);
});

test("a batch foretells its end and its cost, says once that it has ended, and is pruned with its logs", async () => {
  const fleet = await startQueue({ settings: { retentionDays: 1 } });
  const { api, clock } = fleet;
  const worker = await fleet.worker({ dph_total: 0.6 });
  const { dphTotal } = await fleet.instance(worker.id);
  const dashboard = await fleet.dashboard();
  const changes = [];
  dashboard.socket.on("changed", (subject) => changes.push(subject));
  await fleet.tick();
  await fleet.submit(10, { name: "Frames", maxAttempts: 1 });
  await expect.poll(() => changes).toContain("tasks");
  await fleet.sweep();
  await worker.sync();
  expect(await fleet.batch()).toMatchObject({ estimatedEndAt: null, estimatedCost: null });

  const work = async (exitCode = 0) => {
    await fleet.pass(60, worker.beat);
    await worker.finish(exitCode, { output: "done\n" });
    await fleet.sweep();
  };
  await work(1);
  const { estimatedEndAt, estimatedCost } = await fleet.batch();
  for (let each = 0; each < 9; each++) await work();
  await fleet.sweep();
  const batch = await fleet.batch();
  expect(Date.parse(estimatedEndAt) / SECOND).toBeCloseTo(Date.parse(batch.endedAt) / SECOND, 0);
  expect([estimatedCost, batch.spent, batch.cost]).toEqual(Array(3).fill(expect.closeTo(dphTotal / 6, 3)));
  expect((await fleet.events({ types: ["batch"] })).map(({ reason }) => reason)).toEqual([
    "Batch 1 (Frames): 10 tasks submitted by admin",
    expect.stringMatching(/^Batch 1 \(Frames\) has ended: 9 succeeded, 1 failed. It took 10 min, and cost \$0.1/),
  ]);

  await fleet.submit(1);
  clock.advance(2 * DAY);
  await fleet.runJob("prune");
  expect((await api.query("tasks.list")).tasks).toMatchObject([{ id: 11 }]);
  await expect(api.query("logs.read", { id: -1 })).rejects.toMatchObject(refusal("NOT_FOUND", "no task 1"));
});

test("finished tasks are the measured output, and a long task after short ones is no stall", async () => {
  const fleet = await startQueue({ workload: { limits: { idleMinutes: 5 } } });
  const worker = await fleet.worker();
  await fleet.submit(20);
  await worker.sync();
  await fleet.pass(15 * 20, () => worker.finish().then(worker.beat));
  expect((await fleet.instance(worker.id)).measuredRate).toBe(180);
  await fleet.pass(7 * 60, worker.beat);
  expect(await fleet.instance(worker.id)).toMatchObject({ state: "running", idle: false });
});

test("rentals are paused once task after task takes down its workers, and not for one such task", async () => {
  const fleet = await startQueue();
  await fleet.submit(5);
  for (const conditions of [[], ["workload_paused"]]) {
    for (let lost = 0; lost < 3; lost++) {
      const worker = await fleet.worker();
      await worker.sync();
      await fleet.api.mutate("instances.kill", { id: worker.id });
      await fleet.sweep();
    }
    expect(await fleet.conditions()).toEqual(conditions);
  }
});

test("tasks that wait for another machine hide no other from a worker", async () => {
  const fleet = await startQueue({ workload: { taskSlots: 50 } });
  const worker = await fleet.worker();
  await fleet.rent();
  await fleet.submit(52);
  await worker.sync();
  await worker.finish(1);
  expect(worker.ids()).toEqual([51, 52]);
});

test("a task that a worker cannot keep goes back to the queue, and fails in the end", async () => {
  const fleet = await startQueue();
  const worker = await fleet.worker();
  await fleet.submit(1);
  const forget = (full) => worker.report("syncTasks", { bootId: "first", held: [], full });
  await forget(false);
  expect((await forget(true)).start).toEqual([]);
  expect(await fleet.task(1)).toMatchObject({
    state: "queued",
    failures: 0,
    reason: expect.stringContaining("no room"),
  });
  for (let each = 0; each < 20; each++) await forget(false);
  expect(await fleet.task(1)).toMatchObject({ state: "failed", reason: expect.stringContaining("does not keep it") });
});
