import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inject, onTestFinished } from "vitest";
import { apiClient } from "./client";

/** A directory that is removed when the test ends. */
export function tempDirectory() {
  const directory = mkdtempSync(join(tmpdir(), "vast-manager-"));
  onTestFinished(() => rm(directory, { recursive: true, force: true }));
  return directory;
}

/** The variables of a live manager on the simulator `vast`, with a data directory of its own. */
export function liveEnvironment(vast, overrides = {}) {
  return {
    VAST_API_KEY: vast.apiKey,
    VAST_URL: vast.url,
    VAST_PACING: "off",
    PORT: "0",
    PUBLIC_URL: "http://127.0.0.1",
    DATA_DIR: tempDirectory(),
    ADMIN_TOKEN: "the-operator-token-for-tests",
    MONITOR_CRON: "* * * * * *",
    ...overrides,
  };
}

/** Runs the command line, bundled from the present source. It sees `env` and nothing of the developer's own variables or `.env`. */
export function spawnCli(args, env, cwd = tempDirectory(), stdin = "ignore") {
  if (env.VAST_API_KEY && !env.VAST_URL) throw new Error("A test with VAST_API_KEY needs the simulator's VAST_URL");
  // These processes end before optimizing the embedded database's code would pay.
  const child = spawn(process.execPath, ["--liftoff-only", inject("cli"), ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    stdio: [stdin, "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const exited = once(child, "close").then(([code, signal]) => ({ code, signal, ...output }));
  function stop(signal = "SIGTERM") {
    child.kill(signal);
    return exited;
  }
  onTestFinished(async () => void (await stop("SIGKILL")));
  return { child, output, exited, stop };
}

/** Runs one command to its end, and gives `{code, stdout, stderr}`. */
export function runCli(args, env = {}, { cwd } = {}) {
  return spawnCli(args, env, cwd).exited;
}

/**
 * The real manager in a process of its own, without pages, killed when the test ends. `stop("SIGKILL")` crashes it;
 * start another with the same `env` to restart it. For workers to reach it, fix PORT and PUBLIC_URL.
 */
export async function startManagerProcess(env, { command = "serve", cwd } = {}) {
  const running = spawnCli([command, "--no-dashboard"], env, cwd);
  const url = await new Promise((resolve, reject) => {
    running.child.stdout.on("data", function watch() {
      const found = /vast-manager is running at (\S+)\n/.exec(running.output.stdout);
      if (!found) return;
      running.child.stdout.off("data", watch);
      resolve(found[1]);
    });
    running.exited.then(({ code, stderr }) => reject(new Error(`The manager exited with ${code}: ${stderr}`)));
  });
  return { ...running, url, api: apiClient(url, env.ADMIN_TOKEN) };
}
