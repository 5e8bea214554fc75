import { expect, test } from "vitest";
import { crewSize } from "../../../server/features/autopilot/scaler/crew-size";
import { MINUTE, SECOND } from "../../../server/lib/clock";
import { WORKLOAD } from "../../support/fleet";
import { startQueue } from "./support";

const NOW = new Date(0);

/** `busy` has, for each running worker, the seconds that its task has run. `booting` has each one's age. A boot takes 300 s. */
function sizeFor({ queued, taskSeconds, busy = [], booting = [], slots = 1, succeeded = 1, targetRate = null }) {
  const crew = [
    ...busy.map((_, id) => ({ id, state: "running", createdAt: NOW, kept: true })),
    ...booting.map((age) => ({ id: -1, state: "loading", createdAt: new Date(-age * SECOND), kept: false })),
  ];
  const running = busy.flatMap((elapsed, instanceId) => Array(slots).fill({ instanceId, elapsed }));
  const runs = taskSeconds ? { runs: 1, runSeconds: taskSeconds, succeeded } : { runs: 0, runSeconds: 0, succeeded: 0 };
  return crewSize({ queued, running, runs, slots, bootSeconds: 300 }, crew, targetRate, NOW).instances;
}

test.each([
  ["one worker while no task has been seen", { queued: 5_000 }, 1],
  ["no second for a queue that ends within a boot", { queued: 250, taskSeconds: 1, busy: [0] }, 1],
  ["no second for work that would not repay its boot", { queued: 1_000, taskSeconds: 1, busy: [0] }, 1],
  ["as many as have twice a boot of work each", { queued: 2_800, taskSeconds: 1, busy: [0] }, 4],
  ["the same once they are on their way", { queued: 2_800, taskSeconds: 1, busy: [0], booting: [0, 0, 0] }, 4],
  ["fewer with more slots", { queued: 6_000, taskSeconds: 1, busy: [0], slots: 2 }, 4],
  ["one for each long task", { queued: 3, taskSeconds: 3_600, busy: [60] }, 4],
  ["none for a long task whose slot is about to be free", { queued: 1, taskSeconds: 3_600, busy: [3_400] }, 1],
  [
    "none for a long task that a booting worker will take",
    { queued: 1, taskSeconds: 3_600, busy: [60], booting: [9] },
    2,
  ],
  ["more once the first task has run for long, though none has ended", { queued: 3, busy: [400] }, 4],
  ["at most ten times those that run", { queued: 5_000, taskSeconds: 3_600, busy: [0, 0] }, 20],
  ["no more than a target takes", { queued: 5_000, taskSeconds: 60, busy: [0], targetRate: 150 }, 3],
  ["no more while every task fails", { queued: 5_000, taskSeconds: 60, busy: [0], succeeded: 0 }, 1],
  ["only the boots that a task is left for", { queued: 1, taskSeconds: 60, busy: [0], booting: [9, 9, 9] }, 2],
  ["no boot once the queue is empty", { queued: 0, taskSeconds: 60, busy: [0], booting: [290] }, 1],
])("a queue calls for %s", (_, situation, workers) => {
  expect(sizeFor(situation)).toBe(workers);
});

test("with no benchmark and no target, the fleet grows from zero within its limit, and shrinks between tasks", async () => {
  const fleet = await startQueue({ offers: 8 });
  await fleet.configure({ mode: "auto", maxInstances: 3 });
  expect(await fleet.submit(8)).not.toHaveProperty("warnings");
  await fleet.plan();
  await fleet.plan();
  expect(await fleet.states()).toEqual(["requested"]);
  await fleet.pass(60);
  const [first] = await fleet.bootAll();
  await first.sync();
  await fleet.plan();
  expect(await fleet.states()).toEqual(["running"]);

  await fleet.pass(180, first.beat);
  await first.finish();
  await fleet.plan();
  expect((await fleet.scaler()).plan.obstacle).toContain("limit on instances, 3,");
  const [second, third] = await fleet.bootAll();
  await Promise.all([second.sync(), third.sync()]);
  while ((await fleet.batch()).counts.queued > 0) await third.finish();
  await third.finish();
  await fleet.plan();
  expect(await fleet.states()).toEqual(["running", "running", "running"]);

  const beat = () => Promise.all([first, second, third].map((worker) => worker.beat()));
  await fleet.pass(60, beat);
  await fleet.plan();
  expect(await fleet.states()).toEqual(["running", "running", "draining"]);
  await Promise.all([first.finish(), second.finish()]);
  await fleet.pass(60, beat);
  await fleet.plan();
  expect(await fleet.states()).toEqual(["draining", "draining", "draining"]);
  const raised = (await fleet.events({ types: ["condition"] })).map(({ kind }) => kind);
  expect(raised).not.toContain("workers_dead");
});

test("a worker that takes a task after the plan was made is not drained", async () => {
  const fleet = await startQueue();
  const worker = await fleet.worker();
  await fleet.api.mutate("demand.configure", { workload: WORKLOAD, source: "tasks" });
  await fleet.configure({ mode: "suggest", taskIdleMinutes: 0 });
  await fleet.plan();
  const [{ id, action }] = (await fleet.scaler()).suggestions;
  expect(action).toMatchObject({ kind: "drain", instanceId: worker.id });
  await fleet.submit(1);
  await worker.sync();
  await expect(fleet.api.mutate("scaler.approve", { id })).rejects.toThrow("in the middle of a task");
});

test("an offer whose download would outlast the queue is passed over, and a boot is cancelled when no task is left", async () => {
  const fleet = await startQueue({ workload: { dataGb: 40 } });
  const booting = fleet.rent();
  const worker = await booting.then(() => fleet.pass(600)).then(async () => (await fleet.bootAll())[0]);
  await fleet.configure({ mode: "auto" });
  await fleet.submit(3);
  await worker.sync();
  fleet.clock.advance(25 * MINUTE);
  await worker.finish();
  await worker.beat();
  await fleet.tick();
  fleet.vast.addOffer({ dph_total: 0.1, inet_down: 100 });
  await fleet.plan();
  expect((await fleet.scaler()).plan).toMatchObject({
    actions: [],
    obstacle: expect.stringContaining("boot only after"),
  });

  const fast = fleet.vast.addOffer({ dph_total: 0.4, inet_down: 900 });
  await fleet.pass(60, worker.beat);
  await fleet.plan();
  expect(await fleet.instances("requested")).toMatchObject([{ offerId: fast.id }]);
  await fleet.api.mutate("tasks.cancel", { ids: [3] });
  await fleet.plan();
  expect(await fleet.states()).toEqual(["running", "killed"]);
});

test("tasks that no worker can take raise an alarm, and rent nothing in vain", async () => {
  const fleet = await startQueue({ offers: 2, workload: { onstart: "python serve.py" } });
  await fleet.configure({ mode: "auto" });
  expect((await fleet.submit(5)).warnings).toEqual([expect.stringContaining("does not run worker.sh")]);
  await fleet.pass(300);
  await fleet.plan();
  expect(await fleet.states()).toEqual([]);
  expect(await fleet.conditions()).toEqual(["workers_dead"]);

  await fleet.api.mutate("workloads.save", { name: WORKLOAD, onstart: null });
  const old = await (await fleet.worker()).boot("again", 3);
  await fleet.configure({ maxInstances: 1 });
  await fleet.plan();
  expect(await old.report("drained")).toEqual({ state: "killed" });
  await fleet.pass(60);
  await fleet.plan();
  const [successor] = await fleet.bootAll();
  await fleet.plan();
  expect(await fleet.ids("running")).toEqual([successor.id]);
  expect(await fleet.conditions()).toEqual([]);
});

test("when every task fails on the first machine, a second is rented and they wait for it", async () => {
  const fleet = await startQueue({ offers: 4 });
  await fleet.configure({ mode: "auto" });
  await fleet.submit(12, { maxAttempts: 7 });
  await fleet.plan();
  const [broken] = await fleet.bootAll();
  await broken.sync();
  for (let each = 0; each < 5; each++) await broken.finish(1);
  await fleet.plan();
  while (broken.held.length > 0) await broken.finish(1);
  expect((await fleet.batch()).counts).toMatchObject({ queued: 12, failed: 0 });

  const [sound] = await fleet.bootAll();
  for (await sound.sync(); sound.held.length > 0; ) await sound.finish();
  await fleet.sweep();
  expect((await fleet.batch()).counts.succeeded).toBe(12);
  expect(await fleet.states()).toEqual(["draining", "running"]);
});

test("tasks that leave the GPU unused are alerted, but neither replace their workers nor pause the workload", async () => {
  const fleet = await startQueue({ offers: 4, settings: { idleWarnMinutes: 1 } });
  await fleet.configure({ mode: "auto", minInstances: 3 });
  await fleet.submit(3);
  await fleet.plan();
  const workers = await fleet.bootAll();
  for (const { vastId, sync } of workers) await sync().then(() => fleet.vast.hang(vastId));
  await fleet.pass(120, () => Promise.all(workers.map((worker) => worker.beat())));
  await fleet.plan();
  expect(await fleet.conditions()).toEqual(["idle_workers"]);
  expect(await fleet.states()).toEqual(["running", "running", "running"]);
});
