import { setTimeout as sleep } from "node:timers/promises";
import { report, type Worker } from "./calls";
import { ratePerSecond, spread } from "./figures";
import type { Rig } from "./rig";

const LINE = "2026-03-02T12:00:00.000Z INFO cuzk_core::pipeline: partition proved job=job-24d3ebf5 gpu_ms=12145\n";
const LINES_A_PUSH = 100;
const FLOOD_LINES_A_PUSH = 5_000;
const FLOOD_MS = 10_000;

export async function logIntake(rig: Rig) {
  return { linesPerSecond: await linesPerSecond(rig), heartbeatDuringFloodMs: await heartbeatsDuringFlood(rig) };
}

/** Every worker pushes five times in turn, with offsets. */
async function linesPerSecond({ workers }: Rig) {
  const text = LINE.repeat(LINES_A_PUSH);
  const pushes = [0, 1, 2, 3, 4].flatMap((turn) => workers.map((worker) => ({ worker, offset: turn * text.length })));
  const send = ({ worker, offset }: (typeof pushes)[number]) =>
    report(worker, "pushLogs", { source: "bench", text, offset });
  return LINES_A_PUSH * (await ratePerSecond(pushes, 32, send));
}

/** One worker pushes on eight connections, as fast as it is answered or refused, while others send heartbeats. */
async function heartbeatsDuringFlood({ workers }: Rig) {
  const [flooder, ...others] = workers as [Worker, ...Worker[]];
  const push = { source: "flood", text: LINE.repeat(FLOOD_LINES_A_PUSH) };
  const endsAt = performance.now() + FLOOD_MS;
  const floods = Array.from({ length: 8 }, async () => {
    while (performance.now() < endsAt) await report(flooder, "pushLogs", push).catch(() => {});
  });
  const delays = [];
  for (const worker of others) {
    const sentAt = performance.now();
    if (sentAt > endsAt) break;
    await report(worker, "heartbeat");
    delays.push(performance.now() - sentAt);
    await sleep(20);
  }
  await Promise.all(floods);
  return spread(delays);
}
