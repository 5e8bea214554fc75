import { setTimeout as sleep } from "node:timers/promises";
import { type Browser, chromium, type Page } from "@playwright/test";
import { DESKTOP, LAUNCH_OPTIONS } from "../test/browser/support/chromium";
import type { Manager } from "../test/browser/support/manager";
import { spread } from "./figures";

const LOADS = 7;
const TRANSITIONS = 40;

/** Measures the built dashboard. It leaves the first instances stopped. */
export async function benchBrowser(manager: Manager) {
  const browser = await chromium.launch(LAUNCH_OPTIONS);
  try {
    const loads = [];
    for (let load = 0; load < LOADS; load++) loads.push(await measureLoad(browser, manager));
    return {
      /** From the start of navigation, with an empty cache, to the frame that shows the rows. Target 1,500. */
      usableMs: spread(loads.map(({ usableMs }) => usableMs)),
      /** From sending the order to the frame that shows the new state. Target 150. */
      transitionMs: spread(await measureTransitions(browser, manager)),
      /** Compressed JavaScript fetched before the page is usable. Target 250. */
      firstLoadKb: Math.max(...loads.map(({ firstLoadKb }) => firstLoadKb)),
    };
  } finally {
    await browser.close();
  }
}

async function openPage(browser: Browser, { url, token }: Manager) {
  const page = await browser.newPage(DESKTOP);
  await page.request.post(`${url}/auth/sign-in`, { data: { token }, headers: { origin: url } });
  // A message posted from an animation frame is handled once that frame has been painted.
  await page.addInitScript(`
    window.painted = (selector) => new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector(selector)) return;
        observer.disconnect();
        requestAnimationFrame(() => {
          const { port1, port2 } = new MessageChannel();
          port1.onmessage = () => resolve({ sinceNavigation: performance.now(), at: Date.now() });
          port2.postMessage(null);
        });
      });
      observer.observe(document, { subtree: true, childList: true, attributes: true });
    });
    window.awaited = painted("[data-instance]");
  `);
  await page.goto(url, { waitUntil: "commit" });
  return page;
}

const awaitedPaint = (page: Page) => page.evaluate<{ sinceNavigation: number; at: number }>("window.awaited");

async function measureLoad(browser: Browser, manager: Manager) {
  const page = await openPage(browser, manager);
  const usableMs = (await awaitedPaint(page)).sinceNavigation;
  await page.waitForLoadState("networkidle");
  const scripts = await page.evaluate(() =>
    (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
      .filter(({ name }) => new URL(name).pathname.endsWith(".js"))
      .map(({ startTime, encodedBodySize }) => ({ startTime, encodedBodySize })),
  );
  await page.close();
  const bytes = scripts.reduce((sum, script) => sum + (script.startTime <= usableMs ? script.encodedBodySize : 0), 0);
  return { usableMs, firstLoadKb: Math.ceil(bytes / 1000) };
}

async function measureTransitions(browser: Browser, manager: Manager) {
  const page = await openPage(browser, manager);
  await awaitedPaint(page);
  await page.waitForLoadState("networkidle");
  // In order of id, a row stays in view when its state changes.
  await page.getByRole("button", { name: "Instance", exact: true }).click();
  const times = [];
  for (let id = 1; id <= TRANSITIONS; id++) {
    const row = `[data-instance="${id}"]`;
    await page.locator(row).scrollIntoViewIfNeeded();
    await sleep(500);
    await page.evaluate(`void (window.awaited = painted('${row} [data-state=stopped]'))`);
    const sentAt = Date.now();
    await manager.api.instances.stop.mutate({ id });
    times.push((await awaitedPaint(page)).at - sentAt);
  }
  await page.close();
  return times;
}
