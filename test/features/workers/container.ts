import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { onTestFailed, onTestFinished } from "vitest";

export const pathOf = (program) =>
  process.env.PATH.split(delimiter)
    .map((directory) => join(directory, program))
    .find(existsSync);
export const canRunScript = process.platform === "linux" && ["dash", "curl", "setsid"].every(pathOf);

function kill(id) {
  try {
    process.kill(id, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/** Found by their HOME: each command leads a group of its own, and may start before the script has recorded it. */
function processesOn(disk) {
  const isOurs = (id) => {
    try {
      return readFileSync(`/proc/${id}/environ`, "utf8").split("\0").includes(`HOME=${disk}`);
    } catch {
      // It has ended, or is another user's.
      return false;
    }
  };
  return readdirSync("/proc").map(Number).filter(Number.isInteger).filter(isOurs);
}

/** Stands in for a rental's container: its `onstart` under dash, with its variables and a disk that outlives a restart. */
export function containerOf(rental, variables = {}) {
  const disk = mkdtempSync(join(tmpdir(), "vast-container-"));
  const bin = join(disk, "bin");
  mkdirSync(bin);
  symlinkSync(pathOf("dash"), join(bin, "sh"));
  const env = {
    ...rental.env,
    PATH: `${bin}:${process.env.PATH}`,
    HOME: disk,
    TMPDIR: disk,
    CONTAINER_ID: String(rental.id),
    CONTAINER_API_KEY: rental.apiKey,
    VAST_CONTAINERLABEL: `C.${rental.id}`,
    VAST_MANAGER_TICK: "0.05",
    ...variables,
  };
  let output = "";
  const started = [];

  const container = {
    disk,
    bin,
    env,
    output: () => output,
    path: (name) => join(disk, name),
    read: (name) => (existsSync(join(disk, name)) ? readFileSync(join(disk, name), "utf8") : null),
    /** As in an Alpine image. */
    installBusyBox() {
      rmSync(join(bin, "sh"));
      for (const tool of ["sh", "awk", "base64", "date", "grep", "head", "sed", "setsid", "tail", "tee", "tr", "wc"]) {
        symlinkSync(pathOf("busybox"), join(bin, tool));
      }
    },
    /** The same with nothing else on the PATH but curl, so without bash. */
    keepOnlyBusyBox() {
      rmSync(join(bin, "sh"));
      const tools = spawnSync("busybox", ["--list"], { encoding: "utf8" }).stdout.trim().split("\n");
      for (const tool of tools) symlinkSync(pathOf("busybox"), join(bin, tool));
      // Alpine's BusyBox has cksum, and Debian's does not.
      for (const tool of ["curl", "cksum"]) if (!tools.includes(tool)) symlinkSync(pathOf(tool), join(bin, tool));
      env.PATH = bin;
    },
    /** Resolves with the exit status. */
    start() {
      // With `args`, Vast runs `onstart` as the entrypoint's executable.
      const { runtype, args } = rental.body;
      const command = runtype === "args" ? [rental.onstart, args] : [pathOf("dash"), ["-c", rental.onstart]];
      const child = spawn(...command, { env, cwd: disk, detached: true });
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += data));
      const exited = once(child, "exit").then(([status]) => status);
      started.push({ child, exited });
      return exited;
    },
    /** As `docker stop` begins: only the first process is told. */
    terminate: () => started.at(-1).child.kill("SIGTERM"),
    /** As a power cut would. */
    async stop() {
      for (const { child, exited } of started.splice(0)) {
        kill(-child.pid);
        await exited;
      }
      for (let left = processesOn(disk); left.length > 0; left = processesOn(disk)) {
        for (const id of left) [-id, id].forEach(kill);
      }
    },
  };
  onTestFailed(() => console.error(output));
  onTestFinished(async () => {
    await container.stop();
    rmSync(disk, { recursive: true, force: true, maxRetries: 5 });
  });
  return container;
}
