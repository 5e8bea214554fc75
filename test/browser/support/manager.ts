import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createTRPCClient, httpLink } from "@trpc/client";
import { blankDatabase } from "../../../scripts/blank-database.mjs";
import type { AppRouter } from "../../../server/api/routers";
import type { Simulator } from "../../../server/simulator";
import { freePort } from "../../support/ports";

const CLI = fileURLToPath(new URL("../../../dist/cli.js", import.meta.url));
const ADMIN_TOKEN = "browser-test-admin-token";

export interface ManagerOptions {
  /** Without one, the manager runs its demo. */
  sim?: Pick<Simulator, "apiKey" | "url">;
  env?: Record<string, string>;
  /** Starts sooner and runs slower: it copies a blank database, and never optimizes that database's code. */
  brief?: boolean;
}
export type ManagerAccess = ReturnType<typeof accessTo>;
export type Manager = Awaited<ReturnType<typeof startManager>>;

/** A free address and an empty data directory, and the variables that start a manager there. */
export async function findPlace({ sim, env }: ManagerOptions) {
  const dataDir = await mkdtemp(join(tmpdir(), "vast-manager-browser-"));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const vast = sim && {
    VAST_API_KEY: sim.apiKey,
    VAST_URL: sim.url,
    VAST_PACING: "off",
    PUBLIC_URL: url,
    MONITOR_CRON: "* * * * * *",
  };
  const variables = { NODE_ENV: "production", PORT: String(port), DATA_DIR: dataDir, ADMIN_TOKEN, ...vast, ...env };
  return { url, dataDir, variables };
}

export function accessTo(url: string) {
  const clientFor = (token: string) =>
    createTRPCClient<AppRouter>({
      links: [httpLink({ url: `${url}/api/trpc`, headers: { authorization: `Bearer ${token}` } })],
    });
  /** `api` calls as an operator. */
  return { url, token: ADMIN_TOKEN, api: clientFor(ADMIN_TOKEN), clientFor };
}

/** Runs the built manager (`npm run build`) as a process of its own, as an operator would. */
export async function startManager(options: ManagerOptions = {}) {
  const { url, dataDir, variables } = await findPlace(options);
  if (options.brief) await cp((await blankDatabase()).directory, join(dataDir, "live"), { recursive: true });
  const flags = options.brief ? ["--liftoff-only"] : [];
  let running = await launch(url, dataDir, variables, flags);
  return {
    ...accessTo(url),
    dataDir,
    pid: () => running.pid,
    stop: () => running.stop(),
    /** After `stop`, on the same port and data. */
    async start(changed: Record<string, string> = {}) {
      running = await launch(url, dataDir, { ...variables, ...changed }, flags);
    },
    async close() {
      await running.stop();
      await rm(dataDir, { recursive: true, force: true });
    },
  };
}

async function launch(url: string, cwd: string, env: NodeJS.ProcessEnv, flags: string[]) {
  // Away from the checkout, whose .env may hold a real key.
  const child = spawn(process.execPath, [...flags, CLI, "serve"], { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      output = (output + chunk).slice(-4000);
    });
  }
  while (!(await fetch(`${url}/healthz`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode)
      throw new Error(`The manager did not start. Has it been built?\n${output}`);
    await sleep(100);
  }
  async function stop() {
    child.kill();
    await exited;
  }
  return { pid: child.pid, stop };
}
