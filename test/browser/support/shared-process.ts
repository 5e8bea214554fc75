import { fork } from "node:child_process";
import { once } from "node:events";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { blankDatabase } from "../../../scripts/blank-database.mjs";
import { PACKAGE_ROOT } from "../../../server/lib/package-root";
import { bundleForNode } from "../../support/bundle";
import { dropPostgresDatabases, newDatabasePrefix, POSTGRES_URL } from "../../support/postgres";
import { accessTo, type ManagerOptions } from "./manager";

/**
 * One process that runs a new manager on an empty database for each test, and so carries no state between them.
 * Loading the code and opening the embedded database cost more than most tests do.
 */
export async function startSharedProcess() {
  const directory = join(PACKAGE_ROOT, "test-results", `shared-process-${process.pid}`);
  const outfile = join(directory, "main.mjs");
  await bundleForNode({
    entryPoints: [join(import.meta.dirname, "shared-process-main.ts")],
    outfile,
    alias: { next: join(import.meta.dirname, "shared-next.ts") },
  });
  const databases = { run: newDatabasePrefix(), blankArchive: (await blankDatabase()).archive };
  const child = fork(outfile, [JSON.stringify(databases)], {
    execArgv: ["--unhandled-rejections=warn"],
    env: { ...process.env, NODE_ENV: "production" },
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const exited = once(child, "exit");

  async function run(options?: ManagerOptions) {
    child.send({ options });
    const failed = exited.then(() => Promise.reject(new Error("The managers' process exited. Has it been built?")));
    const [{ url }] = await Promise.race([once(child, "message"), failed]);
    return url;
  }

  return {
    async startManager({ sim, env }: Required<ManagerOptions>) {
      const url = await run({ sim: { url: sim.url, apiKey: sim.apiKey }, env });
      return { ...accessTo(url), close: () => run() };
    },
    async close() {
      child.kill();
      await exited;
      if (POSTGRES_URL) await dropPostgresDatabases(databases.run);
      await rm(directory, { recursive: true });
    },
  };
}
