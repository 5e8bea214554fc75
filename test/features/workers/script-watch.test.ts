import { rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { instances } from "../../../server/store/schema";
import { startFleet } from "../../support/fleet";
import { freePort } from "../../support/ports";
import { canRunScript } from "./container";
import { IDLE, rentWorker, TOOL_SETS, waitFor } from "./scripted";

const quick = () => startFleet({ settings: { graceSeconds: 1 }, tickMs: 1000 });
const install = (container, name, text) =>
  writeFileSync(container.path(`bin/${name}`), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
const vitalsOf = async (fleet) => (await fleet.services.db.select().from(instances))[0].vitals;
/** The instance after a further second and a turn of the monitor. */
const judged =
  (fleet, { instance }) =>
  () =>
    fleet.pass(1).then(instance);

describe.skipIf(!canRunScript)("the worker script", () => {
  test("shows a server as ready once it listens, restarts it when it freezes, and then gives up", async () => {
    const [fleet, port] = [await quick(), await freePort()];
    const server = `require("http").createServer((asked, reply) => reply.writeHead(asked.url === "/up" && !require("fs").existsSync("broken") ? 200 : 503).end()).listen(${port}, "127.0.0.1")`;
    const run = `echo $$ >>pids; ${waitFor("listen")}; exec '${process.execPath}' -e '${server}'`;
    const worker = await rentWorker(
      fleet,
      { run },
      { health: { port, path: "/up", intervalSeconds: 0.1, failures: 2 } },
    );
    const { container, instance, touch, reaches } = worker;
    const pids = () => container.read("pids").trim().split("\n").map(Number);
    container.start();
    await reaches("running");
    expect(await instance()).toMatchObject({ ready: false, health: "starting" });
    touch("listen");
    await expect.poll(instance).toMatchObject({ ready: true, scriptVersion: 5 });

    touch("broken");
    await expect.poll(instance).toMatchObject({ ready: false, fault: "unhealthy" });
    // From here on it ignores SIGTERM too.
    process.kill(pids()[0], "SIGSTOP");
    await expect
      .poll(judged(fleet, worker))
      .toMatchObject({ killCode: "unhealthy", killReason: expect.stringMatching(/503.*did not help/) });
    expect(pids()).toHaveLength(2);
    expect((await instance()).symptoms.map(({ code }) => code)).not.toContain("signal_9");
  });

  test.each(TOOL_SETS)(
    "reads the GPUs and runs a health command with %s, and a restart cures a lost GPU",
    async (tools) => {
      const fleet = await quick();
      const health = {
        command: "sleep 60 & test ! -f sick || { echo too sick; exit 3; }",
        intervalSeconds: 0.1,
        failures: 1,
      };
      const worker = await rentWorker(fleet, { run: `rm -f lost; echo started; ${IDLE}` }, { health });
      const { container, instance, touch, log } = worker;
      if (tools === "BusyBox") container.keepOnlyBusyBox();
      // Status 14 is a warning, and comes with the figures.
      install(
        container,
        "nvidia-smi",
        `[ ! -f lost ] || { echo "Failed to initialize NVML: Unknown Error"; exit 255; }
      printf '0, 41\n97, 88\nWARNING: infoROM is corrupted at gpu 0000:01:00.0\n'; exit 14`,
      );
      container.start();
      await expect
        .poll(() => vitalsOf(fleet))
        .toMatchObject({ gpuUtil: 97, gpuTemp: 88, health: "passing", diskUsed: expect.any(Number) });

      touch("sick");
      await expect.poll(() => vitalsOf(fleet)).toMatchObject({ unhealthy: { detail: "status 3: too sick" } });
      rmSync(container.path("sick"));
      await expect.poll(instance).toMatchObject({ ready: true });
      touch("lost");
      await expect
        .poll(async () => (await vitalsOf(fleet)).unhealthy?.detail)
        .toBe("Its GPU is lost: Failed to initialize NVML: Unknown Error");
      await fleet.tick();
      await expect.poll(() => log("run")).toEqual(["started", "started"]);
      await expect.poll(instance).toMatchObject({ ready: true });
    },
  );

  test("needs no check of the workload's to notice one GPU of two gone, but trusts no nvidia-smi that never worked", async () => {
    const fleet = await quick();
    const { container, instance, touch } = await rentWorker(fleet, { run: IDLE });
    install(
      container,
      "nvidia-smi",
      `echo >>asked; [ -f works ] || { echo "Failed to initialize NVML: Driver/library version mismatch"; exit 18; }
      echo "[N/A], 40"; [ -f lost ] && echo "[Unknown Error], [Unknown Error]" || echo "0, 50"`,
    );
    container.start();
    await expect.poll(() => container.read("asked")?.length).toBeGreaterThan(8);
    expect(await instance()).toMatchObject({ ready: true, health: null });
    touch("works");
    await expect.poll(() => vitalsOf(fleet)).toMatchObject({ gpuTemp: 50 });
    expect((await vitalsOf(fleet)).gpuUtil).toBeUndefined();
    touch("lost");
    await expect
      .poll(async () => (await vitalsOf(fleet)).unhealthy?.detail)
      .toBe("Its GPU is lost: nvidia-smi shows 1 of 2");
  });

  test("reports a run that keeps ending with its last lines, unless it finishes units", async () => {
    const fleet = await quick();
    const run = `echo >>tries; [ -f broken ] || wc -l <tries >"$COMPLETED_FILE"; printf '1\n2\n"3"\n\n4 é\n'`;
    const worker = await rentWorker(fleet, { run });
    worker.container.start();
    await expect.poll(() => worker.container.read("tries")?.length).toBeGreaterThan(8);
    await expect.poll(() => vitalsOf(fleet)).toMatchObject({ exits: { status: 0, endings: 0 } });
    worker.touch("broken");
    await expect.poll(judged(fleet, worker)).toMatchObject({
      state: "running",
      warning: expect.stringMatching(/ended \d+ times in a row, last with status 0: 2 \| "3" \| 4 é$/),
    });
  });

  test("is killed for a run that never stops crashing", async () => {
    const fleet = await quick();
    const worker = await rentWorker(fleet, { run: "echo out of memory; kill -9 $$" });
    install(worker.container, "sleep", "");
    worker.container.start();
    await expect.poll(async () => (await vitalsOf(fleet))?.exits?.crashes).toBeGreaterThanOrEqual(30);
    await expect.poll(judged(fleet, worker)).toMatchObject({
      killReason: expect.stringMatching(
        /run crashed \d+ times in a row, last with status 137: out of memory.*signal 9/,
      ),
    });
  });

  test("destroys its own rental at the time limit with the manager gone, as last told, even if it never reached it", async () => {
    const fleet = await startFleet();
    const limited = () => rentWorker(fleet, { run: IDLE }, { limits: { maxHours: 1 } });
    const [shortened, lifted, unreached] = [await limited(), await limited(), await limited()];
    // The manager's clock is virtual, so the end that these were created with has passed in real time.
    for (const { container } of [lifted, unreached]) container.env.VAST_MANAGER_END_AT = "1";
    shortened.container.env.VAST_MANAGER_END_AT = "9999999999";
    await fleet.api.mutate("instances.setLimits", { id: lifted.id, limits: { maxHours: null } });
    await fleet.api.mutate("instances.setLimits", { id: shortened.id, limits: { maxHours: 4 / 3600 } });
    for (const { container } of [shortened, lifted]) container.start();
    for (const { instance } of [shortened, lifted])
      await expect.poll(instance).toMatchObject({ lastHeartbeatAt: expect.any(String) });

    await fleet.restart(async () => {
      unreached.container.start();
      await expect.poll(() => fleet.vast.rentals().map(({ id }) => id)).toEqual([lifted.vastId]);
    });
    await fleet.pass(20);
    expect((await shortened.instance()).killCode).toBe("time_limit");
  });
});
