import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { eq } from "drizzle-orm";
import { describe, expect, onTestFinished, test } from "vitest";
import { instances, workloads } from "../../../server/store/schema";
import { startFleet, WORKLOAD } from "../../support/fleet";
import { canRunScript, containerOf, pathOf } from "./container";
import { IDLE, rentWorker, TOOL_SETS, waitFor } from "./scripted";
import { logOf, statesOf } from "./support";

async function startWorker(commands, workload = {}) {
  const fleet = await startFleet();
  const worker = await rentWorker(fleet, commands, workload);
  return { fleet, ...worker, exited: worker.container.start() };
}

/** A minute is the least that a workload may ask for. */
const selfStopAtOnce = (fleet) => fleet.services.db.update(workloads).set({ selfStopMinutes: 1 / 60 });

describe.skipIf(!canRunScript)("the worker script", () => {
  test.each(TOOL_SETS)("takes three commands to running with %s, their quotes and output intact", async (tools) => {
    const fleet = await startFleet();
    const odd = `it's "quoted" \\n $HOME \`date\` é\n\n  second line`;
    const { id, container, instance, log, touch, reaches } = await rentWorker(
      fleet,
      {
        setup: `cat >odd <<'END'\n${odd}\nEND\necho 45% >"$PROGRESS_FILE"\n${waitFor("fetched")}\nprintf 'no newline'`,
        benchmark: `echo "warming up 3 GPUs"; printf '\\033[32mfp16 rate: 57.5 frames/h\\033[0m\\n\\n'; echo "took 9 s" >&2`,
        run: `#!${pathOf("dash")}\necho "runner $RUNNER_ID needs $MIN_RATE"; printf 'a\\000\\377b\\n' >>"$WORKER_LOG_DIR/extra.log"
              echo 12 >"$COMPLETED_FILE"; ${IDLE}`,
      },
      { minRate: 50 },
    );
    if (tools === "BusyBox") container.installBusyBox();
    container.start();
    await expect.poll(async () => (await instance()).progress).toBe(0.45);
    touch("fetched");
    await reaches("running");

    expect(container.read("odd")).toBe(`${odd}\n`);
    expect((await statesOf(fleet, id)).join(" ")).toBe("requested loading registered params_done bench_done running");
    expect(await instance()).toMatchObject({ benchRate: 57.5, runnerId: 1 });
    await expect.poll(() => log("run")).toEqual(["runner 1 needs 50"]);
    await expect.poll(() => log("extra")).toEqual(["a\uFFFDb"]);
    expect(await log("setup")).toEqual(["no newline"]);
    expect(await log("benchmark-stderr")).toEqual(["took 9 s"]);
    const counted = async () => (await fleet.services.db.select().from(instances))[0].output?.meter;
    await expect.poll(counted).toMatchObject({ counter: 12 });
  });

  test("runs with no commands, only once, and ends when killed", async () => {
    const { fleet, id, container, reaches, exited } = await startWorker({});
    await reaches("running");
    expect(await container.start()).toBe(0);
    expect(container.output()).toContain("already running");
    await fleet.api.mutate("instances.kill", { id });
    expect(await exited).toBe(0);
    expect((await statesOf(fleet, id)).filter((state) => state === "registered")).toHaveLength(1);
  });

  test("goes on working through an outage, and then delivers every report and line once", async () => {
    const { fleet, id, container, log, touch, reaches } = await startWorker(
      { setup: waitFor("go"), benchmark: "echo 60", run: `seq -f '%0200g' 3000; touch working; ${IDLE}` },
      { minRate: 50 },
    );
    await expect.poll(container.output).toContain("Starting setup");
    await fleet.restart(async () => {
      await expect.poll(container.output).toContain("will be repeated");
      touch("go");
      await expect.poll(() => container.read("working")).toBe("");
    });
    await reaches("running");
    const numbers = Array.from({ length: 3000 }, (_, index) => index + 1);
    await expect.poll(async () => (await log("run")).map(Number)).toEqual(numbers);
    expect((await statesOf(fleet, id)).join(" ")).toBe("requested loading registered params_done bench_done running");
  });

  test("after a container restart repeats only run, even with the manager away", async () => {
    const { fleet, id, container, instance, log, reaches } = await startWorker(
      {
        setup: "echo setup >>done",
        benchmark: "echo benchmark >>done; echo 60",
        run: `echo run | tee -a done; ${IDLE}`,
      },
      { minRate: 50 },
    );
    await reaches("running");
    await expect.poll(() => log("run")).toEqual(["run"]);
    await fleet.restart(async () => {
      await container.stop();
      container.start();
      await expect.poll(() => container.read("done")).toBe("setup\nbenchmark\nrun\nrun\n");
    });
    await expect
      .poll(async () => (await statesOf(fleet, id)).slice(6).join(" "))
      .toBe("registered params_done bench_done running");
    await expect.poll(() => log("run")).toEqual(["run", "run"]);
    expect(await instance()).toMatchObject({ runnerId: 1, benchRate: 60 });
  });

  test("catches up a manager that was restored from a backup", async () => {
    const { fleet, id, container, instance, reaches } = await startWorker(
      { benchmark: "echo 60", run: `echo run >>done; ${IDLE}` },
      { minRate: 50 },
    );
    await reaches("running");
    const earlier = { state: "loading", benchRate: null, runnerId: null, bootId: null };
    await fleet.services.db.update(instances).set(earlier).where(eq(instances.id, id));
    await reaches("running");
    expect((await instance()).benchRate).toBe(60);
    expect(container.read("done")).toBe("run\n");
  });

  test("restarts a crashed run with backoff, after ending what it left behind", async () => {
    const { container, instance, log } = await startWorker({
      run: `echo try >>tries; [ "$(wc -l <tries)" -gt 3 ] && { echo steady; ${IDLE}; }
            (trap 'echo ended >>strays; exit' TERM; touch ready; ${IDLE}) 2>/dev/null &
            ${waitFor("ready")}; rm ready; exit 7`,
    });
    await expect.poll(() => log("run")).toEqual(["steady"]);
    expect(
      container
        .output()
        .match(/status 7; it starts again in \d+/g)
        .map((line) => line.at(-1)),
    ).toEqual(["1", "2", "4"]);
    expect(container.read("strays")).toBe("ended\n".repeat(3));
    expect((await instance()).state).toBe("running");
  });

  test("reports a failed phase at once, after its log, and starts no run", async () => {
    const fleet = await startFleet();
    const cases = [
      [{ setup: `echo 'no "disk" \\ left' >&2; exit 3` }, `setup exited with status 3: no "disk" \\ left`, "setup"],
      [{ setup: "kill -9 $$" }, "status 137 (signal 9, which usually means out of memory)", "worker"],
      [{ benchmark: "echo no GPU >&2; exit 2" }, "benchmark exited with status 2: no GPU", "benchmark-stderr"],
      [{ benchmark: "echo 1,234" }, "one number, its rate: 1,234", "benchmark"],
      [{ benchmark: "echo 1.2k" }, "one number, its rate: 1.2k", "benchmark"],
      [{ benchmark: "echo 4.95e1" }, "Benchmark too slow: 49.5/h", "benchmark"],
      [{ benchmark: "" }, "must reach 50/h, but its workload has no benchmark command", "worker"],
    ];
    for (const [commands, reason, source] of cases) {
      const worker = await rentWorker(fleet, { benchmark: "echo 60", run: "touch ran", ...commands }, { minRate: 50 });
      await worker.container.start();
      expect((await worker.instance()).killReason).toContain(reason);
      expect(await worker.log(source)).not.toEqual([]);
      expect(worker.container.read("ran")).toBeNull();
    }
  });

  const finishing = `trap 'stop=yes' TERM; echo ready; until [ "$stop" ]; do sleep 0.05; done; echo finishing; ${waitFor("finish")}; echo finished`;
  test.each([
    ["the command itself", finishing],
    ["a program that the command started", `cat >job <<'END'\n${finishing}\nEND\nsh job 2>/dev/null\necho not reached`],
  ])("a drain waits for %s to finish", async (_, run) => {
    const { fleet, id, instance, log, touch, reaches, exited } = await startWorker({ run });
    await reaches("running");
    await expect.poll(() => log("run")).toEqual(["ready"]);
    await fleet.api.mutate("instances.drain", { id });
    await expect.poll(() => log("run")).toEqual(["ready", "finishing"]);
    expect((await instance()).state).toBe("draining");
    touch("finish");
    await exited;
    expect(await instance()).toMatchObject({ state: "killed", killCode: "drained" });
    expect(await log("run")).toEqual(["ready", "finishing", "finished"]);
  });

  test("stops its own instance when the manager stays away, if its workload asks for that", async () => {
    const fleet = await startFleet();
    const patient = await rentWorker(fleet, { run: IDLE });
    patient.container.start();
    await patient.reaches("running");
    await selfStopAtOnce(fleet);
    const [working, unreached] = [await rentWorker(fleet, { run: IDLE }), await rentWorker(fleet, { run: IDLE })];
    working.container.start();
    await working.reaches("running");

    const intended = ({ vastId }) => fleet.vast.rental(vastId).row.intended_status;
    expect(intended(working)).toBe("running");
    await fleet.restart(async () => {
      unreached.container.start();
      await expect.poll(() => [working, unreached].map(intended)).toEqual(["stopped", "stopped"]);
      expect(intended(patient)).toBe("running");
      fleet.clock.advance(5_000);
    });
    await fleet.tick();
    expect(await working.instance()).toMatchObject({ state: "stopped" });
  });

  test("installs curl where the image has none", async () => {
    const fleet = await startFleet();
    const { container, reaches } = await rentWorker(fleet, {});
    const tools = "awk base64 cat chmod cksum date env grep head ln mkdir mv rm sed setsid sleep tail tee tr wc";
    const script = (name, text) =>
      writeFileSync(container.path(`bin/${name}`), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
    for (const tool of tools.split(" ")) script(tool, `exec ${pathOf(tool)} "$@"`);
    script("apk", `[ "$*" = "add curl" ] && ln -s ${pathOf("curl")} ${container.bin}/curl`);
    container.env.PATH = container.bin;
    container.start();
    await reaches("running");
  });

  test("enrols a rental made by hand, which keeps its place when the token is revoked", async () => {
    const fleet = await startFleet({ workload: { commands: { run: `echo working; ${IDLE}` } } });
    const { image, env, onstart } = await fleet.api.mutate("workloads.createEnrolmentToken", { name: WORKLOAD });
    const container = containerOf(fleet.vast.addRental({ image, env, onstart }));
    container.start();
    await expect.poll(fleet.states).toEqual(["running"]);
    await expect.poll(() => logOf(fleet, 1, "run")).toEqual(["working"]);

    await fleet.api.mutate("workloads.revokeEnrolmentToken", { name: WORKLOAD });
    await container.stop();
    container.start();
    await expect.poll(() => logOf(fleet, 1, "run")).toEqual(["working", "working"]);
    await expect.poll(fleet.states).toEqual(["running"]);
  });

  test("sends the job's status while someone watches, and keeps beating when that is not JSON", async () => {
    const asked = { count: 0, reply: "<html>" };
    const daemon = createServer((_, response) => {
      asked.count++;
      response.end(asked.reply);
    }).listen(0, "127.0.0.1");
    await once(daemon, "listening");
    onTestFinished(() => void daemon.close());
    const statusUrl = `http://127.0.0.1:${daemon.address().port}/status`;
    const { fleet, id, container, reaches } = await startWorker({ run: IDLE }, { statusUrl });
    await reaches("running");
    expect(asked.count).toBe(0);

    const dashboard = await fleet.dashboard();
    dashboard.socket.emit("cuzk:watch", { id });
    await expect.poll(() => asked.count).toBeGreaterThan(2);
    asked.reply = JSON.stringify({ counters: { total_completed: 41 } }, null, 2);
    await expect.poll(() => dashboard.received("cuzk:status").at(-1)?.status?.counters.total_completed).toBe(41);
    expect(container.output()).not.toContain("failed");
  });
});
