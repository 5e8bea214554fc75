import { describe, expect, it } from "vitest";
import { WORKLOAD } from "../../support/fleet";
import {
  all,
  bannedMachines,
  beatAll,
  conditionOf,
  deployAutomatically,
  hostRecord,
  minuteFleet,
} from "../fleet/support";

const encoded = (text) => Buffer.from(text).toString("base64");
const blamed = async (fleet) =>
  (await hostRecord(fleet)).filter(({ failure }) => failure).map(({ instanceId }) => instanceId);
const exits = (endings, status = 1, lines = "CUDA error") => ({
  exits: { status, endings, crashes: status === 0 ? 0 : endings, lines: encoded(lines) },
});

describe("running workers that report failed", () => {
  it("are held when all do, blame no host even once released, and may take it back", async () => {
    const fleet = await minuteFleet();
    const workers = await fleet.runMany(6);
    for (const worker of [...workers, ...workers]) {
      expect(await worker.report("failed", { reason: "the database is down" })).toEqual({ state: "running" });
    }
    await fleet.pass(4 * 60);
    expect(await fleet.states()).toEqual(all(6, "running"));
    expect(await fleet.instance(1)).toMatchObject({
      ready: false,
      warning: "Held: The worker failed: the database is down",
    });
    expect(await fleet.conditions()).toContain("hold");
    expect(await fleet.events({ types: ["note"] })).toHaveLength(6);

    await workers[0].report("running");
    await fleet.api.mutate("fleet.releaseHold");
    await fleet.pass(60);
    expect(await fleet.states()).toEqual(["running", ...all(5, "killed")]);
    expect([await blamed(fleet), await bannedMachines(fleet)]).toEqual([[], []]);
  });

  it("one alone is killed after the grace period, and its host is cleared if the rest follow", async () => {
    const fleet = await minuteFleet();
    const [first, ...rest] = await fleet.runMany(5);
    await first.report("failed", { reason: "It broke" });
    await fleet.pass(2 * 60);
    expect(await fleet.instance(first.id)).toMatchObject({
      killCode: "worker_failed",
      killReason: "The worker failed: It broke",
    });
    expect(await blamed(fleet)).toEqual([first.id]);
    for (const worker of rest) await worker.report("failed", { reason: "It broke" });
    await fleet.pass(2 * 60);
    expect([await fleet.states(), await blamed(fleet)]).toEqual([["killed", ...all(4, "running")], []]);
  });
});

describe("a crash loop", () => {
  it("on one machine is shown with its last lines, secrets masked, and killed after 30 crashes", async () => {
    const fleet = await minuteFleet({ workload: { env: { KEY: "its first line\na-secret-of-some-length" } } });
    const [worker] = await fleet.runMany(2);
    await fleet.pass(60, () => worker.report("heartbeat", exits(4)));
    expect(await fleet.conditions()).toEqual([]);
    await fleet.pass(3 * 60, () => worker.report("heartbeat", exits(29, 137, "using a-secret-of-some-length\nKilled")));
    const { message } = await conditionOf(fleet, "crash_loop");
    expect(message).toMatch(
      /instance 1 of render.*crashed 29 times in a row, last with status 137: using .+ \| Killed/,
    );
    expect(message).not.toContain("a-secret");
    expect(await fleet.api.query("instances.summary")).toMatchObject({ ready: 1, rate: 50 });

    await fleet.pass(60, () => worker.report("heartbeat", exits(30, 137)));
    expect(await fleet.instance(worker.id)).toMatchObject({
      killCode: "crash_loop",
      killReason: expect.stringContaining("signal 9"),
    });
    expect([await blamed(fleet), await fleet.conditions()]).toEqual([[worker.id], []]);
  });

  it.each([1, 0])(
    "with status %i on all five is one condition and a pause, until one works steadily",
    async (status) => {
      const fleet = await minuteFleet();
      const workers = await fleet.runMany(5);
      await fleet.pass(60, () => beatAll(workers, exits(5, status)));
      expect((await fleet.conditions()).sort()).toEqual(["crash_loop", "workload_paused"]);
      await expect(deployAutomatically(fleet)).rejects.toThrow("paused");
      // Coming up proves nothing here.
      workers.push(await fleet.run());
      await fleet.pass(6 * 60, () => beatAll(workers, exits(40, status)));
      expect([await fleet.states(), await blamed(fleet)]).toEqual([all(6, "running"), []]);
      expect(await fleet.conditions()).toContain("workload_paused");

      await fleet.pass(5 * 60, () => beatAll(workers, exits(0, status)));
      expect(await fleet.conditions()).toEqual(["workload_paused"]);
      await fleet.pass(60, () => beatAll(workers, exits(0, status)));
      expect(await fleet.conditions()).toEqual([]);
    },
  );

  it("whose runs each use the GPU for minutes is ended by the idle limit", async () => {
    const fleet = await minuteFleet({ workload: { limits: { idleMinutes: 4 } } });
    const worker = await fleet.run();
    const beat = () => worker.report("heartbeat", { gpuUtil: 90, exits: { ...exits(6).exits, crashes: 0 } });
    await fleet.pass(4 * 60, beat);
    expect(await fleet.states()).toEqual(["running"]);
    await fleet.pass(60, beat);
    expect((await fleet.instance(worker.id)).killCode).toBe("crash_loop");
  });

  it("on three, too few to hold, blames no host, and an operator's resume stands", async () => {
    const fleet = await minuteFleet();
    const workers = await fleet.runMany(3);
    await fleet.pass(3 * 60, () => beatAll(workers, exits(30)));
    expect([await fleet.states(), await blamed(fleet)]).toEqual([all(3, "killed"), []]);
    expect(await fleet.conditions()).toEqual(["workload_paused"]);
    await fleet.api.mutate("workloads.resume", { name: WORKLOAD });
    await fleet.pass(60);
    expect(await fleet.conditions()).toEqual([]);
  });
});

describe("a failing health check", () => {
  const check = (health, more = {}) => ({ script: 2, health, healthDetail: encoded("no answer"), ...more });

  it("has run restarted once, and the worker killed only if that does not help", async () => {
    const fleet = await minuteFleet();
    const workers = await fleet.runMany(2);
    const [cured, frozen] = workers;
    await fleet.pass(60, () => beatAll(workers, check("failing")));
    const [{ commands }] = await beatAll(workers, check("failing"));
    expect(commands).toEqual([{ id: expect.any(Number), name: "restart" }]);
    const done = commands[0].id;
    await fleet.pass(4 * 60, () => beatAll(workers, check("starting", { done })));
    expect((await frozen.report("heartbeat", check("failing", { done }))).commands).toEqual([]);
    expect(await fleet.instance(cured.id)).toMatchObject({ state: "running", ready: false });

    await fleet.pass(60, () => cured.report("heartbeat", check("passing", { done })));
    expect(await fleet.instance(cured.id)).toMatchObject({ ready: true, warning: null });
    expect(await fleet.instance(frozen.id)).toMatchObject({
      killCode: "unhealthy",
      killReason: "Its health check fails: no answer. A restart of its run did not help",
    });
  });

  it("asks nothing of a worker that states no script, and is held when many fail", async () => {
    const fleet = await minuteFleet();
    const workers = await fleet.runMany(4);
    await fleet.pass(3 * 60, () => beatAll(workers, { health: "failing" }));
    expect(await workers[0].report("heartbeat")).toMatchObject({ state: "running", commands: [] });
    expect(await fleet.conditions()).toContain("hold");
  });

  it.each([
    [
      { port: "8000 / TCP", path: " health " },
      { port: 8000, path: "/health", intervalSeconds: 10, failures: 3 },
    ],
    [
      { command: "true\r\n", failures: 1 },
      { command: "true", intervalSeconds: 10, failures: 1 },
    ],
  ])("is saved from %j, and not from half a check", async (health, stored) => {
    const fleet = await minuteFleet({ workload: { health } });
    expect((await fleet.api.query("workloads.list")).workloads[0].health).toEqual(stored);
    for (const bad of [
      {},
      { command: "true", port: 80 },
      { command: "true", path: "/" },
      { port: 80, path: "http://x/" },
    ]) {
      await expect(fleet.api.mutate("workloads.save", { name: WORKLOAD, image: "x", health: bad })).rejects.toThrow(
        /^health/,
      );
    }
  });
});

it("shows a full disk and a hot GPU, and keeps them for the kill's reason after Vast has dropped them", async () => {
  const fleet = await minuteFleet();
  const [byVast, byScript] = await fleet.runMany(2);
  fleet.vast.patch(byVast.vastId, { disk_usage: 19.8, gpu_temp: 91 });
  await fleet.pass(60, () => byScript.report("heartbeat", { diskUsed: 0.97, gpuTemp: 70 }));
  expect(await fleet.conditions()).toEqual(["disk_full", "disk_full"]);
  expect((await fleet.instance(byScript.id)).symptoms).toEqual([
    { code: "disk_full", message: "Its disk is 97% full" },
  ]);

  fleet.vast.patch(byVast.vastId, { disk_usage: -1, gpu_temp: null });
  fleet.vast.exit(byVast.vastId);
  await fleet.pass(4 * 60, () => byScript.report("heartbeat", { diskUsed: 0.5 }));
  expect((await fleet.instance(byVast.id)).killReason).toBe("It exited. Its disk is 99% full. Its GPU is hot: 91 °C");
  expect(await fleet.conditions()).toEqual([]);
});

it("gives up a download that cannot finish, remembers its speed, and keeps those that may", async () => {
  const fleet = await minuteFleet({ tickMs: 5 * 60_000, settings: { autoBanHours: 0 }, workload: { dataGb: 100 } });
  const progressAt = {
    slow: (minute) => (0.08 * minute) / 45,
    stuck: () => 0.08,
    justInTime: (minute) => minute / 100,
    lateStart: (minute) => Math.max(0.001 * minute, (minute - 20) / 60),
    milestone: () => 0.1,
    fileByFile: (minute) => (minute % 10) / 100 + 0.01,
    silent: () => undefined,
  };
  const workers = {};
  for (const name of Object.keys(progressAt)) {
    workers[name] = await fleet.rent({ inet_down: 2000 });
    await workers[name].report("register");
  }
  let minute = 0;
  await fleet.pass(45 * 60, async () => {
    minute += 5;
    for (const [name, worker] of Object.entries(workers))
      await worker.report("heartbeat", { progress: progressAt[name](minute) });
  });
  expect(await fleet.states()).toEqual(["killed", "killed", ...all(5, "registered")]);
  expect(await fleet.instance(workers.slow.id)).toMatchObject({
    killCode: "slow_download",
    killReason: "Its download is too slow: 4.4% after 25 min, with 65 min left",
  });

  const { id } = fleet.vast.addOffer({ machine_id: workers.slow.machineId, inet_down: 2000 });
  const { offers } = await fleet.api.query("offers.review", { offerIds: [id], workload: WORKLOAD });
  expect(offers[0].estimate.warnings).toEqual([expect.stringContaining("at its measured 24 Mb/s")]);
});
