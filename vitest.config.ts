import { defineConfig } from "vitest/config";

export default defineConfig(({ mode }) => ({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    include: [`test/**/*.${mode}.ts`],
    // scripts/check-package.sh has the `packed` tests run the command that it installed.
    ...(mode === "packed" ? { provide: { cli: process.env.PACKED_CLI } } : { globalSetup: "test/support/prepare.ts" }),
    // Files then share their modules and a started database, which take seconds to load.
    isolate: false,
    // More than the cores, because a worker often waits for a process or a timeout.
    maxWorkers: 3,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
}));
