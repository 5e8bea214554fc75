import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { build } from "esbuild";
import { PACKAGE_ROOT } from "../../../server/lib/package-root";
import { accessTo, type ManagerOptions } from "./manager";

/**
 * One process that runs a new manager on an empty database for each test, and so carries no state between them.
 * Loading the code and opening the embedded database cost more than most tests do.
 */
export async function startSharedProcess() {
  // Bundled as the command is, since that loads far faster than the sources do.
  const outfile = join(PACKAGE_ROOT, "test-results", `shared-process-${process.pid}.mjs`);
  const entryPoints = [join(import.meta.dirname, "shared-process-main.ts")];
  const alias = { next: join(import.meta.dirname, "shared-next.ts") };
  await build({ entryPoints, outfile, alias, bundle: true, platform: "node", format: "esm", packages: "external" });
  const child = fork(outfile, {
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
    },
  };
}
