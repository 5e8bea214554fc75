import { setTimeout as sleep } from "node:timers/promises";
import type { Socket } from "socket.io-client";
import type { FleetPatch } from "../server/api/live/protocol";
import type { FleetEvent } from "../server/store/shapes/events";
import { bootReports, report, type Worker } from "./calls";
import { ratePerSecond, spread } from "./figures";
import { openDashboard, type Rig, type Target } from "./rig";
import { cpuPercents, residentMb } from "./usage";
import type { keepWorking } from "./workers";

const AT_A_TIME = 32;
const STEADY_MS = 60_000;

/** Takes every worker through a boot. The first boot is the one that assigns runner ids and stores benchmarks. */
export async function reportsPerSecond({ workers }: Target, bootId: string) {
  const reports = bootReports(bootId);
  const bootsPerSecond = await ratePerSecond(workers, AT_A_TIME, async (worker) => {
    for (const [name, input] of reports) await report(worker, name, input);
  });
  return bootsPerSecond * reports.length;
}

/** What the servers take under a load that has warmed up. */
export async function steadyCost({ pids, postmaster }: Target, load: ReturnType<typeof keepWorking>) {
  load.takeTally();
  const percents = await cpuPercents(postmaster ? [...pids, postmaster] : pids, STEADY_MS);
  return {
    cpuPercent: { servers: percents.slice(0, pids.length), postgres: percents[pids.length] },
    residentMb: pids.map((pid) => residentMb(pid)),
    calls: load.takeTally(),
  };
}

/** From sending a report to its arrival on each dashboard, at 20 reports a second. */
export async function pushDelay(rig: Target, sockets: Socket[]) {
  const sentAt = new Map<number, number>();
  const delays: number[] = [];
  for (const socket of sockets) {
    socket.on("events", (events: FleetEvent[]) => {
      for (const event of events) {
        const sent = event.type === "transition" ? sentAt.get(event.instanceId) : undefined;
        if (sent !== undefined) delays.push(performance.now() - sent);
      }
    });
  }
  const senders = rig.workers.slice(0, 600);
  for (const worker of senders) {
    sentAt.set(worker.id, performance.now());
    void report(worker, "register", { bootId: "pushed" });
    await sleep(50);
  }
  await sleep(2_000);
  for (const socket of sockets) socket.off("events");
  await ratePerSecond(senders, AT_A_TIME, (worker) => report(worker, "running"));
  return { ...spread(delays), lost: senders.length * sockets.length - delays.length };
}

/** Bytes on the wire to one dashboard, over a minute and a half, which is two whole sweeps. */
export async function idleKilobytesPerMinute(rig: Rig) {
  const socket = await openDashboard(rig);
  const wire = Reflect.get(socket.io.engine.transport, "ws")._socket;
  let telemetryRows = 0;
  socket.on("fleet:telemetry", (rows: unknown[]) => (telemetryRows += rows.length));
  const before = wire.bytesRead;
  await sleep(90_000);
  const kilobytes = Math.round((wire.bytesRead - before) / 1000 / 1.5);
  socket.close();
  return { kilobytes, telemetryRows: Math.round(telemetryRows / 1.5) };
}

/** From an exit in the simulator to the patch that shows it, at moments spread over the monitor's cycle. */
export async function exitDelay(rig: Rig) {
  const socket = await openDashboard(rig);
  const victims = rig.workers.filter((_, index) => index % 50 === 25);
  const refusedBefore = rig.sim.calls.filter((call) => call.status === 429).length;
  const delays = await Promise.all(
    victims.map(async ({ id, vastId }, index) => {
      await sleep(index * 1_750);
      const exitedAt = performance.now();
      rig.sim.exit(vastId);
      await new Promise<void>((resolve) =>
        socket.on("fleet:patch", ({ changed }: FleetPatch) => {
          if (changed.some((row) => row.id === id && row.vastStatus === "exited")) resolve();
        }),
      );
      return performance.now() - exitedAt;
    }),
  );
  socket.close();
  for (const { vastId } of victims) rig.sim.recover(vastId);
  return { ...spread(delays), throttled: rig.sim.calls.filter((call) => call.status === 429).length - refusedBefore };
}

/** Resident megabytes at each minute, with workers restarting and dashboards coming and going. */
export async function soak(rig: Rig, sockets: Socket[], minutes: number) {
  const pid = rig.manager.pid() as number;
  const readings = [];
  for (let second = 1; second <= minutes * 60; second++) {
    const worker = rig.workers[second % rig.workers.length] as Worker;
    const pause = sleep(1_000);
    for (const [name, input] of bootReports(`soak-${second}`)) await report(worker, name, input);
    if (second % 10 === 0) {
      sockets.shift()?.close();
      sockets.push(await openDashboard(rig));
    }
    await pause;
    if (second % 60 === 0) readings.push(residentMb(pid));
  }
  return { readings, peak: residentMb(pid, "peak") };
}
