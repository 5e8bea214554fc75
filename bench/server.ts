import { setTimeout as sleep } from "node:timers/promises";
import type { FleetPatch } from "../server/api/live/protocol";
import type { FleetEvent } from "../server/store/shapes/events";
import { ratePerSecond, residentMb, spread } from "./figures";
import { bootReports, type Rig, type Worker } from "./rig";

const AT_A_TIME = 32;
const DASHBOARDS = 100;

/** Takes every worker through a boot. The first boot is the one that assigns runner ids and stores benchmarks. */
export async function reportsPerSecond({ workers, report }: Rig, bootId: string) {
  const reports = bootReports(bootId);
  const bootsPerSecond = await ratePerSecond(workers, AT_A_TIME, async (worker) => {
    for (const [name, input] of reports) await report(worker, name, input);
  });
  return bootsPerSecond * reports.length;
}

/** From sending a report to its arrival on each dashboard, at 20 reports a second. */
export async function pushDelay(rig: Rig) {
  const sockets = await rig.openDashboards(DASHBOARDS);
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
    void rig.report(worker, "register", { bootId: "pushed" });
    await sleep(50);
  }
  await sleep(2_000);
  for (const socket of sockets) socket.close();
  await ratePerSecond(senders, AT_A_TIME, (worker) => rig.report(worker, "running"));
  return { ...spread(delays), lost: senders.length * DASHBOARDS - delays.length };
}

/** Bytes on the wire to one dashboard, over a minute and a half: two whole sweeps and three heartbeats each. */
export async function idleKilobytesPerMinute(rig: Rig) {
  const socket = await rig.openDashboard();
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
  const socket = await rig.openDashboard();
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

/** Resident megabytes at each minute, with logs arriving, workers restarting and dashboards coming and going. */
export async function soak(rig: Rig, minutes: number) {
  const sockets = await rig.openDashboards(DASHBOARDS);
  await fetch(rig.manager.url);
  const text = "proved one partition in 12.3 s\n".repeat(20);
  const stopHeartbeats = rig.keepHeartbeats((worker) => rig.report(worker, "pushLogs", { source: "run", text }));
  const readings = [];
  for (let second = 1; second <= minutes * 60; second++) {
    const worker = rig.workers[second % rig.workers.length] as Worker;
    const pause = sleep(1_000);
    for (const [name, input] of bootReports(`soak-${second}`)) await rig.report(worker, name, input);
    if (second % 10 === 0) {
      sockets.shift()?.close();
      sockets.push(await rig.openDashboard());
    }
    await pause;
    if (second % 60 > 0) continue;
    readings.push(residentMb(rig.manager.pid()));
  }
  stopHeartbeats();
  for (const socket of sockets) socket.close();
  return readings;
}
