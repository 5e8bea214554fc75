import { type BrowserContext, test as base, expect, type Page } from "@playwright/test";
import { type Simulator, type SimulatorOptions, startSimulator } from "../../../server/simulator";
import { fleetDriver } from "./fleet";
import { type Manager, startManager } from "./manager";

export { expectAccessible, expectTouchTargets } from "./checks";
export { WORKLOAD } from "./fleet";
export { expect };

/** What a browser logs when it meets a manager that is stopping, is down, or is still starting. */
export const OUTAGE_ERRORS = /\/socket\.io\/|net::ERR_|status of 503/;

interface Fixtures {
  /** By default the market is empty and no worker runs by itself. Set with `test.use`. */
  simOptions: SimulatorOptions;
  managerEnv: Record<string, string>;
  sim: Simulator;
  /** A fresh manager for each test, on `sim`. */
  manager: Manager;
  fleet: ReturnType<typeof fleetDriver>;
  /** Any console error fails the test, unless `allow` has been given a pattern for it. */
  consoleErrors: { allow(pattern: RegExp): void; watch(context: BrowserContext): void };
  /** A page in a browser of its own, signed in with the token; with null, not signed in. */
  openBrowser: (token?: string | null) => Promise<Page>;
}

async function signIn(context: BrowserContext, { url }: Manager, token: string) {
  const reply = await context.request.post(`${url}/auth/sign-in`, { data: { token }, headers: { origin: url } });
  await expect(reply).toBeOK();
}

/** Its `page` is signed in as an operator. */
export const test = base.extend<Fixtures, { template: string }>({
  simOptions: [{}, { option: true }],
  managerEnv: [{}, { option: true }],

  template: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const sim = await startSimulator({ machines: 0 });
      const manager = await startManager({ sim });
      await manager.stop();
      await sim.close();
      await use(manager.dataDir);
      await manager.close();
    },
    { scope: "worker", timeout: 120_000 },
  ],

  async sim({ simOptions }, use) {
    const sim = await startSimulator({ machines: 0, credit: 500, quirks: { stopSeconds: 0 }, ...simOptions });
    await use(sim);
    await sim.close();
  },

  async manager({ sim, managerEnv, template }, use) {
    const manager = await startManager({ sim, env: managerEnv, template });
    await use(manager);
    await manager.close();
  },

  baseURL: ({ manager }, use) => use(manager.url),
  fleet: ({ manager, sim }, use) => use(fleetDriver(manager, sim)),

  // biome-ignore lint/correctness/noEmptyPattern: as above
  async consoleErrors({}, use) {
    const errors: string[] = [];
    const allowed: RegExp[] = [];
    await use({
      allow: (pattern) => void allowed.push(pattern),
      watch(context) {
        context.on("weberror", (error) => errors.push(String(error.error())));
        context.on("console", (message) => {
          if (message.type() === "error") errors.push(`${message.text()} ${message.location().url}`);
        });
      },
    });
    const unexpected = errors.filter((error) => !allowed.some((pattern) => pattern.test(error)));
    expect(unexpected, "console errors").toEqual([]);
  },

  async context({ context, manager, consoleErrors }, use) {
    consoleErrors.watch(context);
    await signIn(context, manager, manager.token);
    await use(context);
  },

  async openBrowser({ browser, manager, consoleErrors }, use) {
    const contexts: BrowserContext[] = [];
    await use(async (token = manager.token) => {
      const context = await browser.newContext();
      contexts.push(context);
      consoleErrors.watch(context);
      if (token !== null) await signIn(context, manager, token);
      return context.newPage();
    });
    for (const context of contexts) await context.close();
  },
});
