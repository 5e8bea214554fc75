import { type BrowserContext, test as base, expect, type Page } from "@playwright/test";
import { type Simulator, type SimulatorOptions, startSimulator } from "../../../server/simulator";
import { createPostgresDatabase, POSTGRES_URL } from "../../support/postgres";
import { fleetDriver } from "./fleet";
import { type Manager, type ManagerAccess, startManager } from "./manager";
import { startSharedProcess } from "./shared-process";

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
  manager: ManagerAccess;
  fleet: ReturnType<typeof fleetDriver>;
  /** Any console error fails the test, unless `allow` has been given a pattern for it. */
  consoleErrors: { allow(pattern: RegExp): void; watch(context: BrowserContext): void };
  /** A page in a browser of its own, signed in with the token; with null, not signed in. */
  openBrowser: (token?: string | null) => Promise<Page>;
}

async function signIn(context: BrowserContext, { url }: ManagerAccess, token: string) {
  const reply = await context.request.post(`${url}/auth/sign-in`, { data: { token }, headers: { origin: url } });
  await expect(reply).toBeOK();
}

/** Its `page` is signed in as an operator. */
export const test = base.extend<Fixtures, { sharedProcess: Awaited<ReturnType<typeof startSharedProcess>> }>({
  simOptions: [{}, { option: true }],
  managerEnv: [{}, { option: true }],

  sharedProcess: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const shared = await startSharedProcess();
      await use(shared);
      await shared.close();
    },
    { scope: "worker" },
  ],

  async sim({ simOptions }, use) {
    const sim = await startSimulator({ machines: 0, credit: 500, quirks: { stopSeconds: 0 }, ...simOptions });
    await use(sim);
    await sim.close();
  },

  async manager({ sim, managerEnv, sharedProcess }, use) {
    const manager = await sharedProcess.startManager({ sim, env: managerEnv });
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

/** For a test that restarts the manager, or follows the built command from end to end. */
export const withOwnProcess = test.extend<{ manager: Manager }>({
  async manager({ sim }, use) {
    const database = POSTGRES_URL ? await createPostgresDatabase() : undefined;
    const manager = await startManager({ sim, env: database && { DATABASE_URL: database.url }, brief: true });
    await use(manager);
    await manager.close();
    await database?.drop();
  },
});
