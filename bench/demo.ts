import { setTimeout as sleep } from "node:timers/promises";
import { startManager } from "../test/browser/support/manager";
import { residentMb } from "./usage";

const WINDOW_MS = 60_000;

/** The most that the demo holds in its first minute, on an empty directory and then on the same data. */
export async function demoPeakMb() {
  const manager = await startManager();
  async function peak() {
    await (await fetch(`${manager.url}/instances/1`)).text();
    await sleep(WINDOW_MS);
    return residentMb(manager.pid() as number, "peak");
  }
  try {
    const firstStart = await peak();
    await manager.stop();
    await manager.start();
    return { firstStart, laterStart: await peak() };
  } finally {
    await manager.close();
  }
}
