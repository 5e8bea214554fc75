import { readdirSync, writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { SECOND } from "../../../server/lib/clock";
import { getInstance, saveFailure } from "../../../server/store/instances";
import { logChunks } from "../../../server/store/schema";
import { startFleet, WORKLOAD } from "../../support/fleet";
import { canRunScript } from "./container";
import { IDLE, rentWorker, TOOL_SETS, waitFor } from "./scripted";

const startLargeFleet = (options = {}) => startFleet({ env: { WORKERS_REST_ABOVE: "0" }, ...options });
const beat = (worker, fields = {}) => worker.report("heartbeat", { script: 5, ...fields });

/** Reading a log through the API would wake its worker. */
const storedLines = async (fleet, source = "run") =>
  (await fleet.services.db.select().from(logChunks).orderBy(logChunks.lastLine))
    .filter((chunk) => chunk.source === source)
    .flatMap(({ text }) => text.split("\n"));

async function letNewsPass(fleet) {
  await fleet.services.feed.catchUp();
  fleet.clock.advance(6 * SECOND);
}

/** Returns once the manager holds the reply. */
async function beginRest(fleet, worker) {
  await letNewsPass(fleet);
  const begin = vi.spyOn(fleet.services.rests, "begin");
  const reply = beat(worker, { rest: true });
  await vi.waitUntil(() => begin.mock.calls.length > 0);
  begin.mockRestore();
  return { reply };
}

test("workers may rest only in a large fleet, with a script that can", async () => {
  const fleet = await startFleet({ env: { WORKERS_REST_ABOVE: "1" } });
  const worker = await fleet.run();
  expect(await beat(worker, { rest: true })).not.toHaveProperty("restSeconds");

  await fleet.run();
  fleet.clock.advance(10 * SECOND);
  expect(await beat(worker)).toMatchObject({ restSeconds: 20 });
  expect(await beat(worker, { script: 4, rest: true })).not.toHaveProperty("restSeconds");
});

test.each([
  ["its silence deadline", { deadlines: { running: 80 } }, 8],
  ["a deadline too short to rest in", { deadlines: { running: 40 } }, undefined],
  ["its self-stop", { selfStopMinutes: 2 }, 12],
  ["what its time limit leaves", { limits: { maxHours: 0.025 } }, 9],
])("a rest is at most a tenth of %s", async (_, workload, seconds) => {
  const fleet = await startLargeFleet({ workload });
  expect((await beat(await fleet.run())).restSeconds).toBe(seconds);
});

test("each kind of news ends a rest at once, and the worker stays awake while it stands", async () => {
  const fleet = await startLargeFleet({ workload: { commands: { run: "serve" } } });
  const { api } = fleet;
  const { socket } = await fleet.dashboard();
  const cases = [
    [(id) => api.mutate("instances.drain", { id }), { state: "draining" }],
    [(id) => api.mutate("instances.kill", { id }), { state: "killed" }],
    [(id) => api.mutate("instances.restart", { id }), { commands: [{ name: "restart" }] }],
    [(id) => api.mutate("instances.exec", { id, command: "true" }), { commands: [{ name: "exec" }] }],
    [(id) => socket.emitWithAck("cuzk:watch", { id }), { wantStatus: true }],
    [(id) => api.query("cuzk.status", { id }), { wantStatus: true }],
    [(id) => socket.emitWithAck("logs:watch", { id }), { state: "running" }],
    [(id) => api.query("logs.read", { id }), { state: "running" }],
    [() => api.mutate("tasks.submit", { workload: WORKLOAD, tasks: [{ command: "true" }] }), { tasks: true }],
  ];
  for (const [act, told] of cases) {
    const worker = await fleet.run();
    await beat(worker);
    const { reply } = await beginRest(fleet, worker);
    await act(worker.id);
    expect((await reply).rested).not.toBe(true);

    await letNewsPass(fleet);
    const next = await beat(worker, { rest: true });
    expect(next).toMatchObject(told);
    expect(next).not.toHaveProperty("restSeconds");
  }
});

test("news that came just before a rest cancels that one, and a worker that has failed gets none", async () => {
  const fleet = await startLargeFleet();
  const [worker] = await fleet.runMany(2);
  await fleet.services.feed.catchUp();
  fleet.clock.advance(4 * SECOND);
  expect(await beat(worker, { rest: true })).toMatchObject({ rested: false });

  await saveFailure(fleet.services.db, await getInstance(fleet.services.db, worker.id), {
    since: 0,
    reason: "No room",
  });
  expect(await beat(worker)).not.toHaveProperty("restSeconds");
});

test("news for one worker wakes no other, and a shutdown ends every rest", async () => {
  const fleet = await startLargeFleet();
  const [one, other] = await fleet.runMany(2);
  const rests = [await beginRest(fleet, one), await beginRest(fleet, other)];
  const answered = vi.fn();
  void rests[1].reply.then(answered);

  await fleet.api.mutate("instances.kill", { id: one.id });
  await rests[0].reply;
  await expect.poll(async () => (await fleet.instance(other.id)).lastHeartbeatAt).not.toBeNull();
  expect(answered).not.toHaveBeenCalled();

  await fleet.restart();
  expect(await rests[1].reply).toMatchObject({ state: "running", rested: false });
});

test("a heartbeat stores its logs once, and stands even if they are refused", async () => {
  const fleet = await startLargeFleet();
  const worker = await fleet.run();
  const logs = [{ source: "run", offset: 0, text: "one\ntwo\n" }];
  expect(await beat(worker, { logs })).toMatchObject({ logsStored: true });
  await beat(worker, { logs });
  expect(await storedLines(fleet)).toEqual(["one", "two"]);

  await letNewsPass(fleet);
  const tooMany = Array.from({ length: 32 }, (_, index) => ({ source: `extra-${index}`, text: "line\n" }));
  expect(await beat(worker, { rest: true, logs: tooMany })).toMatchObject({ state: "running", logsStored: false });
  expect((await fleet.instance(worker.id)).lastHeartbeatAt).toBe(fleet.clock.now().toISOString());
  expect(await beat(worker, { logs: [{ source: "" }] })).not.toHaveProperty("logsStored");
});

test("a worker that rests is not taken for silent when Vast calls its host offline", async () => {
  const fleet = await startLargeFleet({ settings: { graceSeconds: 5 }, tickMs: 5 * SECOND });
  const worker = await fleet.run();
  fleet.vast.offline(worker.vastId);
  // Two close heartbeats, as after news, say nothing of the rest that follows.
  await beat(worker);
  await beat(worker);
  await fleet.pass(25);
  expect(await fleet.states()).toEqual(["running"]);
  await fleet.pass(45);
  expect(await fleet.instance(worker.id)).toMatchObject({ killCode: "offline" });
});

describe.skipIf(!canRunScript)("the worker script", () => {
  function watchCalls(fleet) {
    const [begin, seconds] = ["begin", "secondsFor"].map((name) => vi.spyOn(fleet.services.rests, name));
    return { rests: () => begin.mock.settledResults, heartbeats: () => seconds.mock.calls.length };
  }

  const restsNow = (calls) => expect.poll(() => calls.rests().at(-1)?.type).toBe("incomplete");

  test("rests with its logs in one call, and at once tells of its health and obeys a drain", async () => {
    const fleet = await startLargeFleet({ workload: { deadlines: { running: 50 } } });
    const run = `trap 'echo finished; exit' TERM; ${waitFor("speak")}; printf 'one\\ntw'; ${IDLE}`;
    const health = { command: "test ! -f sick", intervalSeconds: 0.1, failures: 1 };
    const { id, container, instance, touch, log } = await rentWorker(fleet, { run }, { health });
    if (TOOL_SETS.includes("BusyBox")) container.installBusyBox();
    const calls = watchCalls(fleet);
    const exited = container.start();
    await expect.poll(instance).toMatchObject({ ready: true });
    await restsNow(calls);

    const before = calls.heartbeats();
    touch("speak");
    await expect.poll(() => storedLines(fleet)).toEqual(["one"]);
    expect(calls.rests().at(-2)).toEqual({ type: "fulfilled", value: true });
    expect(calls.heartbeats()).toBe(before + 1);

    touch("sick");
    await expect.poll(instance).toMatchObject({ health: "failing" });
    await fleet.api.mutate("instances.drain", { id });
    await exited;
    expect(calls.rests().filter(({ value }) => value === true)).toHaveLength(1);
    expect(await log("run")).toEqual(expect.arrayContaining(["one", expect.stringMatching(/^tw/)]));
    expect(await instance()).toMatchObject({ killCode: "drained" });
  });

  test("goes on with its heartbeats when a failure cuts its rests short", async () => {
    const fleet = await startLargeFleet();
    const { id, container, instance, reaches } = await rentWorker(fleet, { run: IDLE });
    const calls = watchCalls(fleet);
    container.start();
    await reaches("running");
    await restsNow(calls);

    // Enough others that the manager waits for the monitor, and kills nothing yet.
    for (let other = 0; other < 4; other++) await fleet.rent();
    const boot = readdirSync(container.disk, { recursive: true }).find((path) => path.endsWith("/boot"));
    writeFileSync(container.path(`${boot}/failure`), "No room");
    await expect.poll(instance).toMatchObject({ state: "running", fault: "worker_failed" });
    const { execId } = await fleet.api.mutate("instances.exec", { id, command: "echo here" });
    await expect.poll(() => fleet.api.query("instances.execResult", { execId })).toMatchObject({ exitCode: 0 });
  });

  test("sends more logs than a heartbeat carries by themselves, whole and once", async () => {
    const fleet = await startLargeFleet();
    const run = `${waitFor("speak")}; seq 60000; : >spoken; ${IDLE}`;
    const { id, container, touch, reaches } = await rentWorker(fleet, { run });
    const calls = watchCalls(fleet);
    container.start();
    await reaches("running");
    await restsNow(calls);

    touch("speak");
    await expect.poll(() => container.read("spoken")).toBe("");
    fleet.services.rests.end(id);
    await expect.poll(async () => (await storedLines(fleet)).length).toBe(60_000);
    await restsNow(calls);
    expect((await storedLines(fleet)).every((text, index) => text === String(index + 1))).toBe(true);
  });
});
