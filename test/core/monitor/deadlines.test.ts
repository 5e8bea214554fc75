import { describe, expect, test } from "vitest";
import { MINUTE } from "../../../server/lib/clock";
import { ERROR_REPLIES } from "../../../server/simulator";
import { all, bannedMachines, failAlways, GRACE, order, quickFleet, stateOf } from "../fleet/support";

const STEPS = [
  ["loading", () => {}, 30, "loading_deadline", true],
  ["registered", (worker) => worker.report("register", { bootId: "first" }), 90, "registered_deadline", true],
  ["params_done", (worker) => worker.report("paramsDone"), 45, "params_done_deadline", true],
  ["bench_done", (worker) => worker.report("benchDone", { rate: 50 }), 15, "bench_done_deadline", false],
  ["running", (worker) => worker.report("running").then(() => worker.report("heartbeat")), null, "silent", false],
  ["draining", (worker, fleet) => order(fleet, "drain", worker), 30, "drained", false],
].map(([state, enter, defaultMinutes, killCode, bans]) => ({ state, enter, defaultMinutes, killCode, bans }));

const hurried = () =>
  quickFleet({ workload: { deadlines: Object.fromEntries(STEPS.map(({ state }) => [state, 60])) } });

async function workerIn(fleet, state) {
  const worker = await fleet.rent();
  for (const step of STEPS.slice(0, STEPS.findIndex((each) => each.state === state) + 1))
    await step.enter(worker, fleet);
  return worker;
}

test("each state has its default deadline", async () => {
  const fleet = await quickFleet();
  const worker = await fleet.rent();

  for (const { state, enter, defaultMinutes } of STEPS) {
    fleet.clock.advance(1_000);
    await enter(worker, fleet);
    const { stateSince, deadlineAt } = await fleet.instance(worker.id);
    expect(deadlineAt && (new Date(deadlineAt) - new Date(stateSince)) / MINUTE, state).toBe(defaultMinutes);
  }
});

test.each(STEPS)(
  "a worker stuck in $state is killed at its deadline, not before",
  async ({ state, killCode, bans }) => {
    const fleet = await hurried();
    const worker = await workerIn(fleet, state);

    await fleet.pass(59);
    expect(await stateOf(fleet, worker)).toBe(state);
    await fleet.pass(1);

    expect(await fleet.instance(worker.id)).toMatchObject({ killCode, teardown: "confirmed" });
    expect(await bannedMachines(fleet)).toEqual(bans ? [worker.machineId] : []);
  },
);

test("heartbeats keep a running worker alive, but do not stretch another state", async () => {
  const fleet = await hurried();
  const workers = [
    await workerIn(fleet, "running"),
    await workerIn(fleet, "registered"),
    await workerIn(fleet, "draining"),
  ];

  await fleet.pass(100, () => Promise.all(workers.map((worker) => worker.report("heartbeat"))));

  expect(await fleet.states()).toEqual(["running", "killed", "killed"]);
});

test("a running worker that has never sent a heartbeat owes none", async () => {
  const fleet = await hurried();
  await fleet.run();

  await fleet.pass(100);

  expect(await fleet.states()).toEqual(["running"]);
});

test("a restart gives a worker a fresh deadline; a repeated registration does not", async () => {
  const fleet = await hurried();
  const [restarted, repeating] = [await workerIn(fleet, "registered"), await workerIn(fleet, "registered")];
  await fleet.pass(40);

  await restarted.report("register", { bootId: "second" });
  await repeating.report("register", { bootId: "first" });
  await fleet.pass(40);

  expect(await fleet.states()).toEqual(["registered", "killed"]);
});

describe.each([
  ["down", (fleet) => fleet.restart(() => fleet.clock.advance(15 * MINUTE))],
  ["frozen", (fleet) => fleet.clock.advance(15 * MINUTE)],
  [
    "blind",
    async (fleet) => {
      const mend = failAlways(fleet, "list", ERROR_REPLIES.badGateway);
      await fleet.tick();
      await fleet.pass(120);
      mend();
    },
  ],
])("time in which the manager was %s", (_, beAway) => {
  test("counts against no deadline, and the deadlines then run on", async () => {
    const fleet = await hurried();
    const [returning] = [await workerIn(fleet, "running"), await workerIn(fleet, "running"), await fleet.rent()];
    await fleet.tick();
    await fleet.pass(10);

    await beAway(fleet);
    await fleet.tick();
    await fleet.pass(49);
    expect(await fleet.states()).toEqual(["running", "running", "loading"]);
    await returning.report("heartbeat");
    await fleet.pass(1);

    expect(await fleet.states()).toEqual(["running", "killed", "killed"]);
  });

  test("counts towards no grace period", async () => {
    const fleet = await quickFleet();
    const [exited, offline, missing] = await fleet.runMany(3);
    fleet.vast.exit(exited.vastId);
    fleet.vast.offline(offline.vastId);
    fleet.vast.vanish(missing.vastId);
    await fleet.tick();

    await beAway(fleet);
    await fleet.tick();
    await fleet.pass(GRACE - 1);
    expect(await fleet.states()).toEqual(all(3, "running"));
    await fleet.pass(1);

    expect(await fleet.states()).toEqual(all(3, "killed"));
  });
});

test("an outage before the monitor's first look counts against no deadline", async () => {
  const fleet = await quickFleet({ firstTick: false, workload: { deadlines: { loading: 60 } } });
  const worker = await fleet.rent();

  await fleet.restart(() => fleet.clock.advance(15 * MINUTE));
  await fleet.tick();
  await fleet.pass(59);
  expect(await stateOf(fleet, worker)).toBe("loading");
  await fleet.pass(1);

  expect(await stateOf(fleet, worker)).toBe("killed");
});

test("a worker that was about to miss its deadline gets the grace period to reconnect", async () => {
  const fleet = await hurried();
  const worker = await workerIn(fleet, "running");
  await fleet.pass(59);

  await fleet.restart(() => fleet.clock.advance(15 * MINUTE));
  await fleet.tick();
  await fleet.pass(GRACE - 1);

  expect(await worker.report("heartbeat")).toMatchObject({ state: "running" });
});

test("heartbeats that a frozen manager could not take do not make an unknown host offline", async () => {
  const fleet = await quickFleet();
  const worker = await fleet.run();
  fleet.vast.patch(worker.vastId, { actual_status: "unknown" });
  await fleet.pass(80, () => worker.report("heartbeat"));

  fleet.clock.advance(15 * MINUTE);
  await fleet.tick();

  expect(await stateOf(fleet, worker)).toBe("running");
});
