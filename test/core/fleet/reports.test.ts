import { describe, expect, test } from "vitest";
import { all, holdCall, hostRecord, order, quickFleet, stateOf } from "./support";

const transitionsOf = (fleet, { id }) => fleet.events({ instanceId: id, types: ["transition"] });
const TOO_EARLY = { code: "PRECONDITION_FAILED" };

test("each report moves the instance once, however often it is sent", async () => {
  const fleet = await quickFleet({ workload: { minRate: 40 } });
  const worker = await fleet.rent();

  for (const [name, input, reply] of [
    ["register", { bootId: "a", label: `C.${worker.vastId}` }, { id: worker.id, state: "registered" }],
    ["paramsDone", {}, { state: "params_done" }],
    ["benchDone", { rate: 40 }, { state: "bench_done", passed: true }],
    ["running", {}, { state: "running" }],
    ["heartbeat", {}, { state: "running" }],
  ]) {
    const replies = await Promise.all(all(4).map(() => worker.report(name, input)));
    expect(replies).toMatchObject(all(4, reply));
    // A write that waited for another may skip a number.
    if (name === "register")
      expect(replies).toMatchObject(all(4, { runnerId: (await fleet.instance(worker.id)).runnerId }));
  }

  expect((await transitionsOf(fleet, worker)).map(({ from, to, actor }) => [from, to, actor.split(":")[0]])).toEqual([
    [null, "requested", "operator"],
    ["requested", "loading", "monitor"],
    ["loading", "registered", "worker"],
    ["registered", "params_done", "worker"],
    ["params_done", "bench_done", "worker"],
    ["bench_done", "running", "worker"],
  ]);
  expect(await hostRecord(fleet)).toHaveLength(1);
});

test("a report that arrives late moves nothing back", async () => {
  const fleet = await quickFleet({ workload: { minRate: 40 } });
  const worker = await fleet.run({ rate: 50 });

  expect(await worker.report("register", { bootId: "first" })).toMatchObject({ state: "running" });
  expect(await worker.report("register")).toMatchObject({ state: "running" });
  expect(await worker.report("paramsDone")).toEqual({ state: "running" });
  expect(await worker.report("benchDone", { rate: 1 })).toEqual({ state: "running", passed: true });
  expect(await fleet.instance(worker.id)).toMatchObject({ state: "running", benchRate: 50 });
});

test("a report that comes too early is refused, and says what is missing", async () => {
  const fleet = await quickFleet({ workload: { minRate: 40 } });
  const worker = await fleet.rent();

  for (const name of ["paramsDone", "benchDone", "running"]) {
    await expect(worker.report(name, { rate: 50 })).rejects.toThrow(/register first/);
  }
  await worker.report("register");
  await expect(worker.report("running")).rejects.toMatchObject(TOO_EARLY);
  await worker.report("paramsDone");
  await expect(worker.report("running")).rejects.toThrow(/pass the benchmark \(40\/h\)/);
  expect(await stateOf(fleet, worker)).toBe("params_done");
});

test.each([[["register"]], [["register", "paramsDone"]]])("with no gate a worker may run after %j", async (reports) => {
  const fleet = await quickFleet();
  const worker = await fleet.rent();
  for (const name of reports) await worker.report(name);

  expect(await worker.report("running")).toEqual({ state: "running" });
});

test("a rate below the gate kills, a repeat says so again, and a rate that is no number does neither", async () => {
  const fleet = await quickFleet({ workload: { minRate: 40 } });
  const worker = await fleet.rent();
  await worker.report("register");
  await worker.report("paramsDone");
  for (const rate of [-1, "fast", null, undefined]) {
    await expect(worker.report("benchDone", { rate })).rejects.toMatchObject({ code: "BAD_REQUEST" });
  }

  expect(await worker.report("benchDone", { rate: 39.9 })).toEqual({ state: "killed", passed: false });
  expect(await worker.report("benchDone", { rate: 99 })).toEqual({ state: "killed", passed: false });
  await fleet.tick();

  expect(await fleet.instance(worker.id)).toMatchObject({
    killReason: "Benchmark too slow: 39.9/h; 40/h is needed",
    benchRate: 39.9,
    teardown: "confirmed",
  });
});

test.each([
  ["kill", "killed"],
  ["stop", "stopped"],
])("after a %s, every report changes nothing and answers %s", async (verb, state) => {
  const fleet = await quickFleet();
  const worker = await fleet.run();
  await order(fleet, verb, worker);
  await fleet.tick();
  const [row, events] = [await fleet.instance(worker.id), await fleet.events()];

  for (const name of ["register", "paramsDone", "benchDone", "running", "heartbeat", "drained", "failed"]) {
    expect(await worker.report(name, { bootId: "new", rate: 99, reason: "x" }), name).toMatchObject({ state });
  }

  expect(await fleet.instance(worker.id)).toEqual(row);
  expect(await fleet.events()).toEqual(events);
});

describe("a worker that restarts", () => {
  test("returns to registered with its ids and its passed benchmark", async () => {
    const fleet = await quickFleet({ workload: { minRate: 40 } });
    const [, worker] = await fleet.runMany(2, { rate: 50 });

    const reply = await worker.report("register", { bootId: "second" });

    expect(reply).toMatchObject({ id: worker.id, runnerId: 2, state: "registered", benchPassed: true });
    expect(await worker.report("running")).toEqual({ state: "running" });
  });

  test("is not killed by a second, slower benchmark", async () => {
    const fleet = await quickFleet({ workload: { minRate: 40 } });
    const worker = await fleet.run({ rate: 50 });
    await worker.report("register", { bootId: "second" });
    await worker.report("paramsDone");

    expect(await worker.report("benchDone", { rate: 5 })).toEqual({ state: "bench_done", passed: true });
    expect((await fleet.instance(worker.id)).benchRate).toBe(50);
  });
});

test("a worker may register before Vast has answered the create", async () => {
  const fleet = await quickFleet();
  const id = await fleet.request();
  const create = holdCall(fleet, { operation: "create", applied: true });
  const acting = fleet.monitor.act();
  await create.arrived();
  const [rental] = fleet.vast.rentals();

  const reply = await fleet.as(rental.env.VAST_MANAGER_TOKEN).mutate("instances.register");
  create.release();
  await acting;

  expect(reply).toMatchObject({ id, state: "registered" });
  expect(await fleet.instance(id)).toMatchObject({ state: "registered", vastId: rental.id });
});

test("a worker's word on its identity is ignored", async () => {
  const fleet = await quickFleet();
  const stranger = fleet.vast.addRental();
  const worker = await fleet.rent();

  await worker.report("register", { label: `C.${stranger.id}` });
  await worker.report("failed", { reason: "no GPU" });
  await fleet.tick();

  expect(await fleet.instance(worker.id)).toMatchObject({ killReason: "The worker failed: no GPU" });
  expect(fleet.vast.rentals()).toEqual([stranger]);
});

test("a draining worker hears of it, and is killed when it has finished", async () => {
  const fleet = await quickFleet();
  const worker = await fleet.run();
  expect(await worker.report("drained")).toEqual({ state: "running" });

  await order(fleet, "drain", worker);

  expect(await worker.report("heartbeat")).toMatchObject({ state: "draining" });
  expect(await worker.report("register", { bootId: "second" })).toMatchObject({ state: "draining" });
  expect(await worker.report("drained")).toEqual({ state: "killed" });
});

test("a kill that races with reports wins, and the events form one chain", async () => {
  const fleet = await quickFleet();
  const worker = await fleet.rent();
  await worker.report("register");

  await Promise.all([worker.report("paramsDone"), order(fleet, "kill", worker), worker.report("running")]);

  const events = await transitionsOf(fleet, worker);
  expect(events.map((event) => event.from).slice(1)).toEqual(events.map((event) => event.to).slice(0, -1));
  expect([events.at(-1).to, await stateOf(fleet, worker)]).toEqual(["killed", "killed"]);
});
