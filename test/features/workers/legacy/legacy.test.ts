import { expect, test } from "vitest";
import { saveStatus } from "../../../../server/features/workers/cuzk/statuses";
import { ADMIN_TOKEN, WORKLOAD } from "../../../support/fleet";
import { IMAGE, logOf, showCalls, startLegacyFleet, statesOf } from "../support";

const label = (vastId) => ({ label: `C.${vastId}`, min_rate: 1 });

test("an existing image goes through the same states, and may repeat each call", async () => {
  const { fleet, call } = await startLegacyFleet({ workload: { minRate: 50 } });
  const { id, vastId } = await fleet.rent();
  const { uuid, ...registered } = await call("/register", label(vastId));
  expect(registered).toEqual({ status: 200, runner_id: 1 });

  const steps = [
    ["/register", label(vastId), { uuid, runner_id: 1 }],
    ["/param-done", { uuid }, { ok: true }],
    ["/bench-done", { uuid, rate: 55 }, { ok: true, passed: true }],
    ["/running", { uuid }, { ok: true }],
    [`/runner-id?uuid=${uuid}`, undefined, { runner_id: 1 }],
  ];
  for (const [path, body, reply] of [...steps, ...steps])
    expect(await call(path, body)).toEqual({ status: 200, ...reply });
  expect((await statesOf(fleet, id)).join(" ")).toBe("requested loading registered params_done bench_done running");

  const headers = { "X-Instance-UUID": uuid, "X-Log-Source": "cuzk" };
  expect(await call("/api/log-push", "one\ntwo", headers)).toEqual({ status: 204 });
  expect(await logOf(fleet, id, "cuzk")).toEqual(["one", "two"]);

  await call("/bench-done", { uuid, rate: 0 });
  expect(await fleet.instance(id)).toMatchObject({ state: "running", benchRate: 55 });
  await fleet.api.mutate("instances.kill", { id });
  expect(await call("/running", { uuid })).toEqual({ status: 404, error: "This instance has been killed" });
});

test("a rental with a workload's image joins under our gate, not the caller's", async () => {
  const { fleet, call } = await startLegacyFleet({ workload: { minRate: 50 } });
  const rental = fleet.vast.addRental({ image: `docker.io/${IMAGE}` });
  const [{ uuid }, repeat] = await Promise.all([1, 2].map(() => call("/register", label(rental.id))));
  expect(repeat.uuid).toBe(uuid);
  expect((await call("/bench-done", { uuid, rate: 0 })).status).toBe(400);
  await call("/param-done", { uuid });
  expect((await call("/running", { uuid })).status).toBe(400);
  expect(await call("/bench-done", { uuid, rate: 20 })).toEqual({ status: 200, ok: true, passed: false });
  expect(await fleet.states()).toEqual(["killed"]);
});

test("other rentals are refused, at the cost of few calls to Vast", async () => {
  const { fleet, call } = await startLegacyFleet();
  const otherImage = fleet.vast.addRental({ image: "example/notebook:1" });
  const otherManager = fleet.vast.addRental({ image: IMAGE, label: `vm-00000000-${crypto.randomUUID()}` });
  for (const vastId of [otherImage.id, otherManager.id, 999]) {
    expect((await call("/register", label(vastId))).status).toBe(404);
  }
  await Promise.all(Array.from({ length: 40 }, (_, index) => call("/register", label(900 + index))));
  expect(await fleet.states()).toEqual([]);

  const ours = fleet.vast.addRental({ image: IMAGE });
  await fleet.pass(60);
  expect((await call("/register", label(ours.id))).status).toBe(200);
  expect(showCalls(fleet)).toBe(6);
});

test("an instance that has used its token is out of reach", async () => {
  const { fleet, call } = await startLegacyFleet({ workload: { minRate: 50 } });
  const worker = await fleet.rent();
  const { uuid } = await call("/register", label(worker.vastId));
  await worker.report("paramsDone");
  const replies = await Promise.all([
    call("/register", label(worker.vastId)),
    ...["/param-done", "/bench-done", "/running"].map((path) => call(path, { uuid, rate: 0 })),
    call(`/runner-id?uuid=${uuid}`),
    call("/api/log-push", "line", { "X-Instance-UUID": uuid }),
  ]);
  expect(replies.map((reply) => reply.status)).toEqual(Array(6).fill(404));
  expect(await fleet.states()).toEqual(["params_done"]);
});

test("the listener serves no operator and no browser, and the main port serves none of its routes", async () => {
  const { fleet, call } = await startLegacyFleet();
  const { vastId } = await fleet.rent();
  for (const path of ["/status", "/bad-host", "/api/trpc/instances.list"]) {
    expect((await call(path, undefined, { authorization: `Bearer ${ADMIN_TOKEN}` })).status).toBe(404);
  }
  expect((await call("/register", label(vastId), { origin: "https://example.com" })).status).toBe(403);
  expect((await fetch(`${fleet.url}/register`, { method: "POST", body: JSON.stringify(label(vastId)) })).status).toBe(
    404,
  );
  for (const [path, body] of [
    ["/register", "{"],
    ["/register", { label: "box" }],
    ["/running", { uuid: "\0" }],
    ["/runner-id"],
  ]) {
    expect(await call(path, body)).toEqual({ status: 400, error: expect.any(String) });
  }
  expect(await fleet.states()).toEqual(["loading"]);
});

async function runLegacyWorker({ fleet, call }) {
  const { id, vastId } = await fleet.rent();
  const { uuid } = await call("/register", label(vastId));
  await call("/running", { uuid });
  return { id, uuid };
}

test("a push of any size is taken, and its newest lines are kept", async () => {
  const legacy = await startLegacyFleet();
  const { id, uuid } = await runLegacyWorker(legacy);
  async function push(source, count, filler = "x") {
    const lines = Array.from({ length: count }, (_, index) => `${index} ${filler.repeat(1_000)}`);
    const headers = { "X-Instance-UUID": uuid, "X-Log-Source": source };
    expect(await legacy.call("/api/log-push", lines.join("\n"), headers)).toEqual({ status: 204 });
    return [lines, await logOf(legacy.fleet, id, source)];
  }
  const [sent, whole] = await push("setup", 600);
  expect(whole).toEqual(sent);

  const [backlog, [notice, ...kept]] = await push("curio", 3_000, "é");
  expect(notice).toMatch(/^\[The start of a push of 60\d{5} bytes was left out\]$/);
  expect(kept).toEqual(backlog.slice(-522));
});

test("a drain that the image cannot hear ends when its daemon is seen idle", async () => {
  const legacy = await startLegacyFleet();
  const { fleet } = legacy;
  const { id } = await runLegacyWorker(legacy);
  const see = (state, partitions_done, unread = {}) =>
    saveStatus(fleet.services, id, "ssh", {
      synthesis: { active: 0 },
      counters: { queue_depth: 0 },
      gpu_workers: [{ worker_id: 0, state }],
      pipelines: [{ job_id: "a", total_partitions: 10, partitions_done }],
      ...unread,
    });
  const statesAfterJob = () => fleet.runJob("end idle drains").then(() => fleet.states());

  await see("idle", 10);
  expect(await statesAfterJob()).toEqual(["running"]);
  fleet.clock.advance(10_000);
  await fleet.api.mutate("instances.drain", { id });
  expect((await fleet.events()).at(-1).reason).toContain("cannot hear a drain");
  expect(await statesAfterJob()).toEqual(["draining"]);
  await fleet.api.mutate("demand.report", { workload: WORKLOAD, queued: 0, running: 0 });
  for (const busy of [
    ["proving", 10],
    ["idle", 9],
    // What cannot be read is not zero.
    [undefined, 10],
    ["idle", 10, { synthesis: {} }],
    ["idle", 10, { counters: { queue_depth: "many" } }],
  ]) {
    await see(...busy);
    expect(await statesAfterJob()).toEqual(["draining"]);
  }
  await see("idle", 10);
  expect(await statesAfterJob()).toEqual(["killed"]);
});

test("without a status it ends when the workload has no work, while a worker that hears is waited for", async () => {
  const legacy = await startLegacyFleet();
  const { fleet } = legacy;
  const workers = [await runLegacyWorker(legacy), await fleet.run()];
  const report = (running) => fleet.api.mutate("demand.report", { workload: WORKLOAD, queued: 0, running });
  const statesAfterJob = async () => {
    await fleet.runJob("end idle drains");
    return Promise.all(workers.map(async ({ id }) => (await fleet.instance(id)).state));
  };
  await report(0);
  fleet.clock.advance(1_000);
  for (const { id } of workers) await fleet.api.mutate("instances.drain", { id });
  expect(await statesAfterJob()).toEqual(["draining", "draining"]);
  await report(1);
  expect(await statesAfterJob()).toEqual(["draining", "draining"]);
  await report(0);
  expect(await statesAfterJob()).toEqual(["killed", "draining"]);
});
