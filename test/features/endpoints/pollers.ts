import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFailed, onTestFinished } from "vitest";
import { snippetFor } from "../../../app/workloads/_components/poller-snippets";
import { freePort } from "../../support/ports";
import { tempDirectory } from "../../support/process";

/** The text that the workload's page offers, with a viewer's token in it. */
async function pasted(fleet, program, workload) {
  const { token } = await fleet.api.mutate("tokens.create", { name: `${program} ${await freePort()}`, role: "viewer" });
  return snippetFor(program, fleet.url, workload, "8000/tcp").text.replace("TOKEN", token);
}

function start(program, configuration, args) {
  const cwd = tempDirectory();
  writeFileSync(join(cwd, "config.yml"), configuration);
  const child = spawn(program, args, { cwd, env: { PATH: process.env.PATH } });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  const exited = once(child, "exit");
  onTestFailed(() => console.error(log));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  return () => log;
}

/** `options` is added to the address that it polls, and `own` is what its file provider holds. */
export async function startTraefik(fleet, workload, { options = "", pollMs = 100, own = {} } = {}) {
  const address = `127.0.0.1:${await freePort()}`;
  const filename = join(tempDirectory(), "own.yml");
  writeFileSync(filename, JSON.stringify(own));
  const configuration = `${(await pasted(fleet, "traefik", workload)).replace("127.0.0.1:8080", address).replace("format=traefik", `$&${options}`)}
    pollInterval: ${pollMs}ms
  file:
    filename: ${filename}
  providersThrottleDuration: 50ms
global:
  checkNewVersion: false
  sendAnonymousUsage: false
`;
  return { url: `http://${address}`, log: start("traefik", configuration, ["--configFile=config.yml"]) };
}

/** Gives a function that asks its HTTP API, and gives undefined until that is up. */
export async function startPrometheus(fleet, workload) {
  const address = `127.0.0.1:${await freePort()}`;
  const configuration = `${await pasted(fleet, "prometheus", workload)}\nglobal:\n  scrape_interval: 200ms\n`;
  start("prometheus", configuration, ["--config.file=config.yml", `--web.listen-address=${address}`]);
  return (path) =>
    fetch(`http://${address}/api/v1/${path}`)
      .then(async (response) => (await response.json()).data)
      .catch(() => undefined);
}
