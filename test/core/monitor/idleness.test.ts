import { describe, expect, it } from "vitest";
import { MINUTE } from "../../../server/lib/clock";
import { ERROR_REPLIES } from "../../../server/simulator";
import { startAutopilot } from "../../features/autopilot/scaler/support";
import { adoptMany, all, beatAll, conditionOf, failAlways, minuteFleet, order, stateOf } from "../fleet/support";

const SETTINGS = { idleWarnMinutes: 3, graceSeconds: 120 };
const start = (workload = { limits: { idleMinutes: 6 } }) => minuteFleet({ settings: SETTINGS, workload });
const setGpu = (fleet, workers, gpu_util) => {
  for (const { vastId } of workers) fleet.vast.patch(vastId, { gpu_util });
};
const idleIds = async (fleet) =>
  (await fleet.api.query("instances.list")).instances.filter(({ idle }) => idle).map(({ id }) => id);

describe("with its GPU unused", () => {
  it("a worker is marked, alerted, left out of the rate, booked as waste and ended at the limit", async () => {
    const fleet = await start();
    const [hung, working] = await fleet.runMany(2, { offer: { dph_total: 0.6 } });
    const each = () => beatAll([hung, working]).then(() => fleet.runJob("accrue costs"));
    await fleet.pass(60, each);
    setGpu(fleet, [hung], 0);
    await fleet.pass(3 * 60, each);
    expect(await idleIds(fleet)).toEqual([]);

    await fleet.pass(60, each);
    expect(await fleet.instance(hung.id)).toMatchObject({
      state: "running",
      idle: true,
      warning: expect.stringContaining("idle"),
    });
    expect((await conditionOf(fleet, "idle_workers")).message).toMatch(/instance 1 of render, billing \$0\.6\d\d\/h/);
    expect(await fleet.api.query("instances.summary")).toMatchObject({
      rate: 50,
      idle: 1,
      idleDph: expect.closeTo(0.6, 1),
    });

    await fleet.pass(3 * 60, each);
    expect(await fleet.instance(hung.id)).toMatchObject({
      killCode: "idle",
      killReason: expect.stringContaining("no work for 6 min"),
    });
    expect([await stateOf(fleet, working), await fleet.conditions()]).toEqual(["running", []]);
    await fleet.runJob("accrue costs");
    const cost = await fleet.api.query("costs.instance", { id: hung.id });
    expect(cost.idle / cost.total).toBeCloseTo(6 / 8, 2);
    expect([cost.workingHours * 60, cost.estimatedUnits]).toEqual([expect.closeTo(2), expect.closeTo((50 * 2) / 60)]);
  });

  it("without a limit it is only marked, and only until it works again", async () => {
    const fleet = await start({});
    const worker = await fleet.run();
    setGpu(fleet, [worker], 0);
    await fleet.pass(10 * 60);
    expect((await conditionOf(fleet, "idle_workers")).message).toContain("No idle limit");
    await fleet.pass(60, () => worker.report("heartbeat", { completed: 1 }));
    expect([await fleet.states(), await idleIds(fleet), await fleet.conditions()]).toEqual([["running"], [], []]);
  });

  it("any sign of work, or an unknown figure, keeps a worker", async () => {
    const fleet = await start();
    const [counting, progressing, bursty, seenByScript, unknown, idleByScript] = await fleet.runMany(6);
    setGpu(fleet, [counting, progressing, bursty, seenByScript], 0);
    setGpu(fleet, [unknown, idleByScript], null);
    let minute = 0;
    await fleet.pass(8 * 60, async () => {
      minute += 1;
      await counting.report("heartbeat", { completed: minute });
      await progressing.report("heartbeat", { progress: minute / 100 });
      await bursty.report("heartbeat", { gpuUtil: 0, gpuBusyAgo: 30 });
      await seenByScript.report("heartbeat", { gpuUtil: 40 });
      await unknown.report("heartbeat");
      await idleByScript.report("heartbeat", { gpuUtil: 0 });
    });
    expect(await fleet.states()).toEqual([...all(5, "running"), "killed"]);
    expect(await idleIds(fleet)).toEqual([]);
  });

  it("images that never report end by Vast's figure alone, all at once and with no hold", async () => {
    const fleet = await start({ limits: { idleMinutes: 6 }, deadlines: { loading: 86_400 } });
    const finished = [...(await adoptMany(fleet, 4)), await fleet.rent()];
    const booting = await fleet.rent();
    setGpu(fleet, [booting], 0);
    await fleet.pass(60);
    setGpu(fleet, finished, 0);
    await fleet.pass(7 * 60);
    expect(await fleet.states()).toEqual([...all(5, "killed"), "loading"]);
  });

  it("a drain that does no work ends at the limit too", async () => {
    const fleet = await start();
    const worker = await fleet.run();
    setGpu(fleet, [worker], 0);
    await fleet.pass(4 * 60);
    await order(fleet, "drain", worker);
    await fleet.pass(3 * 60);
    expect((await fleet.instance(worker.id)).killCode).toBe("idle");
  });

  it.each([
    ["down", (fleet) => fleet.restart(() => fleet.clock.advance(30 * MINUTE))],
    [
      "blind",
      async (fleet) => {
        const end = failAlways(fleet, "list", ERROR_REPLIES.badGateway);
        await fleet.pass(6 * 60);
        end();
      },
    ],
  ])("what it did while the manager was %s is unknown, so its clock starts over", async (_, outage) => {
    const fleet = await start();
    const worker = await fleet.run();
    setGpu(fleet, [worker], 0);
    await fleet.pass(5 * 60);
    await outage(fleet);
    await fleet.pass(6 * 60);
    expect([await stateOf(fleet, worker), await idleIds(fleet)]).toEqual(["running", [worker.id]]);
    await fleet.pass(60);
    expect(await stateOf(fleet, worker)).toBe("killed");
  });
});

it("with a busy GPU, only a counter that stands still for ten of its usual gaps is idle", async () => {
  const fleet = await start();
  const [stalled, firstTask, batched, woken] = await fleet.runMany(4);
  let minute = 0;
  async function beat() {
    minute += 1;
    await stalled.report("heartbeat", { completed: Math.min(minute, 4) });
    await firstTask.report("heartbeat", { completed: 0 });
    // It has no counter until its first tasks end, all within moments.
    for (const completed of minute === 3 ? [1, 3, 5, 8] : [minute < 3 ? undefined : 8])
      await batched.report("heartbeat", { completed });
    // It waits for work, and then takes one long task.
    await woken.report("heartbeat", { completed: Math.min(minute, 4) });
    setGpu(fleet, [woken], minute > 4 && minute < 7 ? 0 : 90);
  }
  await fleet.pass(13 * 60, beat);
  expect(await fleet.states()).toEqual(all(4, "running"));
  await order(fleet, "drain", stalled);
  await fleet.pass(2 * 60, beat);
  expect(await fleet.states()).toEqual(["killed", "running", "running", "running"]);
  expect((await fleet.instance(stalled.id)).killReason).toContain("its counter stands still");
});

describe("under the scaler", () => {
  async function scaled(count, policy, limits = { idleMinutes: 6 }) {
    const fleet = await startAutopilot({ tickMs: MINUTE, settings: SETTINGS, workload: { limits } });
    const workers = await fleet.runMany(count);
    await fleet.configure({ mode: "auto", targetRate: 50 * count, ...policy });
    return { fleet, workers };
  }

  it("an idle worker is no capacity: it is replaced while work is queued, and then drained", async () => {
    const { fleet, workers } = await scaled(2, {}, {});
    setGpu(fleet, workers.slice(0, 1), 0);
    await fleet.pass(4 * 60, () => fleet.demand(50, 2));
    await fleet.plan();
    expect(await fleet.scaler()).toMatchObject({ capacity: 50 });
    expect(await fleet.ids("requested")).toHaveLength(1);
    await fleet.finishBoots();
    await fleet.plan();
    expect(await fleet.states()).toEqual(["draining", "running", "running"]);
  });

  it("nothing is rented while most workers are idle", async () => {
    const { fleet, workers } = await scaled(3, {}, {});
    setGpu(fleet, workers, 0);
    await fleet.pass(4 * 60, () => fleet.demand(50, 3));
    await fleet.plan();
    expect((await fleet.scaler()).plan).toMatchObject({
      actions: [],
      obstacle: expect.stringContaining("Most workers do no work"),
    });
  });

  it("replacements that never work pause the workload", async () => {
    const { fleet, workers } = await scaled(1, {}, { idleMinutes: 2 });
    await order(fleet, "kill", workers[0]);
    for (let round = 0; round < 4; round++) {
      await fleet.demand(50);
      await fleet.plan();
      await fleet.finishBoots();
      setGpu(fleet, await fleet.instances("running"), 0);
      await fleet.pass(3 * 60, () => fleet.demand(50));
    }
    expect(await fleet.states()).toEqual(all(4, "killed"));
    expect(await fleet.conditions()).toContain("workload_paused");
  });

  it("a worker kept warm is not idle, and has its whole limit once work arrives", async () => {
    const { fleet, workers } = await scaled(2, { idleMinutes: 600 });
    setGpu(fleet, workers, 0);
    await fleet.pass(8 * 60, () => fleet.demand(0, 0));
    expect([await fleet.states(), await fleet.conditions()]).toEqual([all(2, "running"), []]);
    // One task has been taken, and hangs.
    await fleet.pass(6 * 60, () => fleet.demand(0, 1));
    expect([await fleet.states(), (await idleIds(fleet)).length]).toEqual([all(2, "running"), 1]);
  });

  it("a waiting worker is excused beside one that holds several tasks", async () => {
    const { fleet, workers } = await scaled(2, {});
    setGpu(fleet, workers.slice(1), 0);
    await fleet.pass(8 * 60, () => fleet.demand(0, 4));
    expect([await fleet.states(), await idleIds(fleet)]).toEqual([all(2, "running"), []]);
  });

  it("a queue that empties now and then only pauses a hung worker's clock", async () => {
    const { fleet, workers } = await scaled(2, {});
    setGpu(fleet, workers.slice(1), 0);
    let minute = 0;
    await fleet.pass(11 * 60, () => fleet.demand(++minute % 3 === 0 ? 0 : 9, 1));
    expect(await fleet.states()).toEqual(["running", "killed"]);
    expect(await fleet.events({ types: ["note"] })).toHaveLength(1);
  });

  it("a run that exits for lack of work is no crash loop, and lifts the pause that it caused", async () => {
    const { fleet, workers } = await scaled(3, { idleMinutes: 600 }, {});
    let endings = 0;
    const lookForWork = (queued) => async () => {
      await fleet.demand(queued);
      endings += 9;
      await beatAll(workers, { exits: { status: 0, endings, crashes: 0, lines: "" } });
    };
    await fleet.pass(60, lookForWork(1));
    expect(await fleet.conditions()).toContain("workload_paused");
    await fleet.pass(3 * 60, lookForWork(0));
    expect(await fleet.conditions()).toEqual([]);
  });

  it("a time limit that is shorter than the boot pauses the workload, and blames no host", async () => {
    const { fleet } = await scaled(0, { targetRate: 50 }, { maxHours: 1 / 60 });
    await fleet.pass(5 * 60, fleet.plan);
    // Three trials, and the three that were ordered before the monitor's next look.
    expect(await fleet.states()).toEqual(all(6, "killed"));
    expect((await conditionOf(fleet, "workload_paused")).message).toContain("It reached its limit");
    expect((await fleet.api.query("hosts.results")).results).toEqual([]);
  });

  it("a source that falls silent after no work is alerted, and the limit ends all but the minimum", async () => {
    const { fleet, workers } = await scaled(3, { idleMinutes: 600, minInstances: 1 });
    setGpu(fleet, workers, 0);
    await fleet.demand(0, 0);
    await fleet.pass(6 * 60);
    await fleet.plan();
    expect((await conditionOf(fleet, "demand_silent")).message).toMatch(/no work.*3 instances at \$\d\.\d+\/h/);
    await fleet.pass(6 * 60);
    expect(await fleet.states()).toEqual(["running", "killed", "killed"]);
    await fleet.demand(0, 0);
    await fleet.plan();
    expect(await fleet.conditions()).toEqual([]);
  });
});
