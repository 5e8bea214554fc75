import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { HOUR } from "../../server/lib/clock";
import { cuzkStatus } from "../../server/simulator/workers/cuzk-status";
import { openSimulator } from "./support";

const START_UP = ["register", "paramsDone", "benchDone", "running"];

/** Workers, and a manager that records their calls and answers as the test says. */
async function openCrew(options = {}) {
  const received = [];
  const manager = { reply: { state: "running" }, status: (_procedure) => 200 };
  const server = createServer(async (request, response) => {
    const input = await json(request).catch(() => undefined);
    const procedure = request.url.replace("/api/trpc/instances.", "");
    const status = manager.status(procedure);
    received.push({ procedure, input, status, token: request.headers.authorization.replace("Bearer ", "") });
    response.writeHead(status).end(JSON.stringify({ result: { data: manager.reply } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());

  const phaseSeconds = { fetch: 0, benchmark: 0, start: 0 };
  const opened = await openSimulator({ workers: true, heartbeatSeconds: 0.01, phaseSeconds, ...options });
  const url = `http://127.0.0.1:${server.address().port}`;
  const inputs = (name, token = "a") =>
    received.filter((call) => call.procedure === name && call.token === token).map(({ input }) => input);
  const beats = async (count, token = "a") => {
    const wanted = inputs("heartbeat", token).length + count;
    await expect.poll(() => inputs("heartbeat", token).length).toBeGreaterThanOrEqual(wanted);
  };
  return {
    ...opened,
    manager,
    received,
    inputs,
    beats,
    reports: () =>
      received
        .filter(
          ({ procedure, status }) => status === 200 && !["heartbeat", "pushLogs", "/worker/job"].includes(procedure),
        )
        .map(({ procedure }) => procedure),
    hire: (offer = {}, token = "a") =>
      opened.rent(offer, { env: { VAST_MANAGER_URL: url, VAST_MANAGER_TOKEN: token } }),
  };
}

it("starts up, works at its true rate, gives its status when asked, and drains", async () => {
  const { hire, manager, inputs, reports, beats } = await openCrew();
  const id = await hire({ trueRate: 48 });
  await beats(2);
  expect(reports()).toEqual(START_UP);
  expect(inputs("register")[0].label).toBe(`C.${id}`);
  expect(inputs("benchDone")).toEqual([{ rate: 48 }]);
  expect(inputs("heartbeat").at(-1)).toEqual({ completed: expect.any(Number), script: 4 });

  manager.reply = { state: "running", wantStatus: true };
  await beats(30);
  const { completed, status } = inputs("heartbeat").at(-1);
  expect((completed / 48) * 3600).toBeCloseTo(status.uptime_secs, 0);

  manager.reply = { state: "draining" };
  await expect.poll(reports).toEqual([...START_UP, "drained"]);
});

it("reports progress while it fetches, and skips ahead when fast-forwarded", async () => {
  const { sim, hire, inputs, reports, beats, show } = await openCrew({ phaseSeconds: {}, bootSeconds: 0 });
  const id = await hire();
  await beats(3);
  const [first, , third] = inputs("heartbeat");
  expect(third.progress).toBeGreaterThan(first.progress);
  expect(reports()).toEqual(["register"]);
  expect((await show(id)).gpu_util).toBe(0);

  sim.fastForward(id);
  await expect.poll(reports).toEqual(START_UP);
  await beats(1);
  expect(await show(id)).toMatchObject({ gpu_util: expect.toSatisfy((util) => util > 70), disk_usage: 105 });
});

it("waits for a manager that is away, and resends logs without gaps across a restart", async () => {
  const { hire, manager, received, inputs, reports, beats, setState } = await openCrew();
  let failures = 0;
  manager.status = () => (++failures % 3 ? 503 : 200);
  const id = await hire();
  await expect.poll(reports).toEqual(START_UP);
  manager.status = () => 200;
  await beats(2);
  await setState(id, "stopped");
  await setState(id, "running");
  await expect.poll(reports).toEqual([...START_UP, ...START_UP]);
  expect(new Set(inputs("register").map(({ bootId }) => bootId)).size).toBe(2);

  const sizes = {};
  for (const { procedure, status, input } of received) {
    if (procedure !== "pushLogs" || status !== 200) continue;
    expect(input.offset).toBeLessThanOrEqual(sizes[input.source] ?? 0);
    sizes[input.source] = input.offset + Buffer.byteLength(input.text);
  }
  expect(Object.keys(sizes).sort()).toEqual(["benchdaemon", "benchout", "curio", "cuzk", "setup"]);
});

it("falls silent when killed, down, offline or without a network", async () => {
  const { sim, hire, manager, received, beats } = await openCrew();
  manager.reply = { state: "killed" };
  await hire({}, "killed");
  await expect.poll(() => received).toHaveLength(1);
  manager.reply = { state: "running" };
  manager.status = (procedure) => (procedure === "pushLogs" ? 404 : 200);
  await hire({ defect: "no_network" }, "unconnected");
  const [exited, offline] = [await hire({}, "exited"), await hire({}, "offline"), await hire()];
  await beats(2, "offline");
  sim.exit(exited);
  sim.offline(offline);
  await beats(5);
  const settled = received.length;
  await beats(10);
  expect(new Set(received.slice(settled).map(({ token }) => token))).toEqual(new Set(["a"]));
  expect(received.filter(({ token }) => token === "killed" || token === "unconnected")).toHaveLength(1);

  sim.recover(offline);
  await beats(1, "offline");
  expect(received.filter(({ procedure, token }) => procedure === "register" && token === "offline")).toHaveLength(1);
});

it("halves its output later on a machine with that defect", async () => {
  const { sim, clock, hire } = await openCrew();
  const id = await hire({ trueRate: 50, defect: "halves", defectAfterSeconds: 3600 });
  clock.advance(HOUR - 1);
  expect(sim.rental(id).traits.trueRate).toBe(50);
  clock.advance(1);
  expect(sim.rental(id).traits.trueRate).toBe(25);
});

it.each([1, 2, 4])("keeps the status of %i GPUs consistent as work advances", (gpus) => {
  const partitionsDone = new Map();
  for (let completed = 0; completed < 12; completed += 0.037) {
    const status = cuzkStatus({ id: 1, gpus, memoryBytes: 257e9, rate: 50, completed, uptimeSeconds: completed * 72 });
    expect(status.gpu_workers.map(({ worker_id }) => worker_id)).toEqual([...Array(gpus).keys()]);
    expect(status.synthesis.active).toBeLessThanOrEqual(status.synthesis.max_concurrent);
    expect(status.memory.available_bytes).toBeGreaterThan(0);
    for (const { current_job, current_partition, busy_secs } of status.gpu_workers) {
      const job = status.pipelines.find(({ job_id }) => job_id === current_job);
      expect(job.partitions[current_partition].state).toBe("gpu");
      expect(busy_secs).toBeGreaterThanOrEqual(0);
    }
    for (const { job_id, partitions_done, total_partitions } of status.pipelines) {
      expect(partitions_done / total_partitions).toBeGreaterThanOrEqual(partitionsDone.get(job_id) ?? 0);
      partitionsDone.set(job_id, partitions_done / total_partitions);
    }
    expect([...partitionsDone.values()].filter((share) => share === 1)).toHaveLength(status.counters.total_completed);
  }
});
