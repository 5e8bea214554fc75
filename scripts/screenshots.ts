// Photographs the demo for the README: npm run build && npx tsx scripts/screenshots.ts [seconds to wait]
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type BrowserContextOptions, chromium } from "@playwright/test";
import { DESKTOP, LAUNCH_OPTIONS, PHONE } from "../test/browser/support/chromium";
import { startManager } from "../test/browser/support/manager";

/** Long enough for the charts to fill and for workers to reach different states. */
const WARM_UP_MS = Number(process.argv[2] ?? 200) * 1000;

const manager = await startManager();
try {
  await sleep(WARM_UP_MS);
  const { instances } = await manager.api.instances.list.query({});
  const worker = instances.findLast(({ state, workload }) => state === "running" && workload === "cuzk");
  if (!worker) throw new Error("The demo has no running instance");

  await photograph("fleet", "/", DESKTOP);
  await photograph("instance", `/instances/${worker.id}`, { ...DESKTOP, colorScheme: "dark" });
  await photograph("phone", "/", { ...PHONE, viewport: { width: 390, height: 844 }, deviceScaleFactor: 1.5 });
} finally {
  await manager.close();
}

async function photograph(name: string, path: string, options: BrowserContextOptions) {
  const browser = await chromium.launch(LAUNCH_OPTIONS);
  try {
    const page = await browser.newPage(options);
    await page.goto(manager.url + path, { waitUntil: "networkidle" });
    // A worker sends its CuZK status with the first heartbeat after it is asked.
    await sleep(8000);
    await page.screenshot({ path: fileURLToPath(new URL(`../docs/images/${name}.png`, import.meta.url)) });
  } finally {
    await browser.close();
  }
}
