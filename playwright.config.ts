import { defineConfig } from "@playwright/test";
import { DESKTOP, LIGHT_LAUNCH_OPTIONS, PHONE } from "./test/browser/support/chromium";

export default defineConfig({
  testDir: "test/browser",
  testMatch: "*.spec.ts",
  workers: 2,
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  timeout: 180_000,
  expect: { timeout: 60_000 },
  use: {
    launchOptions: LIGHT_LAUNCH_OPTIONS,
    contextOptions: { reducedMotion: "reduce" },
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
  },
  // A test runs at both sizes unless it is tagged for one. With ONE_SIZE, as in CI, only those tagged @both do.
  projects: [
    { name: "desktop", use: DESKTOP, grepInvert: /@phone/, grep: process.env.ONE_SIZE ? /@desktop|@both/ : undefined },
    { name: "phone", use: PHONE, grepInvert: /@desktop/ },
  ],
});
