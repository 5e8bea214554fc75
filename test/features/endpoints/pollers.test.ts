import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, onTestFinished } from "vitest";
import { embeddedTest } from "../../support/database";
import { startFleet, WORKLOAD } from "../../support/fleet";
import { freePort } from "../../support/ports";
import { tempDirectory } from "../../support/process";
import { lacksProgram } from "../../support/programs";
import { canRunScript, containerOf } from "../workers/container";
import { startPrometheus, startTraefik } from "./pollers";
import { listedIds, SERVICE, showAddress } from "./support";

const ODD_NAME = "Café v1.2 模型";

/** As `200 body`. Not `fetch`, which would repeat a request whose connection broke, and cannot set `Host`. */
function answerOf(url, headers = {}) {
  return new Promise((resolve) => {
    get(url, { headers, agent: false }, (response) =>
      text(response).then((body) => resolve(`${response.statusCode} ${body.trim()}`), resolve),
    ).on("error", ({ code }) => resolve(code));
  });
}

/** A played worker whose port 8000 leads to a real server. */
async function runServing(fleet, body) {
  // A request on a kept connection counts as sent, and is not retried.
  const server = createServer((_, response) => response.setHeader("connection", "close").end(body)).listen(
    0,
    "127.0.0.1",
  );
  await once(server, "listening");
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  const worker = await fleet.run({ deploy: { workload: ODD_NAME } });
  showAddress(fleet, worker.vastId, "127.0.0.1", server.address().port);
  await fleet.pass(1);
  return { ...worker, close };
}

/** Like vLLM, it turns new requests away once it is signalled. A retry would hide a port that merely closed. */
const SERVER = `
let ending = false;
require("node:http").createServer((_, response) => {
  response.statusCode = ending ? 503 : 200;
  setTimeout(() => response.end(process.argv[2] + " on " + process.env.IMAGE), 20);
}).listen(process.env.OWN_PORT, "127.0.0.1");
process.on("SIGTERM", () => { ending = true; setTimeout(process.exit, 300); });`;

describe.skipIf(lacksProgram("traefik"))("the real Traefik", () => {
  embeddedTest("spreads requests, gets past a dead worker, and drops the last one", async () => {
    const fleet = await startFleet({ workload: { name: ODD_NAME, ...SERVICE } });
    const traefik = await startTraefik(fleet, ODD_NAME, { options: "&host=LLM.example" });
    const ask = () => answerOf(traefik.url, { host: "llm.example" });
    const askFour = async () => new Set([await ask(), await ask(), await ask(), await ask()]);
    await expect.poll(ask).toMatch(/^503/);

    const workers = [await runServing(fleet, "one"), await runServing(fleet, "two")];
    await expect.poll(askFour).toEqual(new Set(["200 one", "200 two"]));
    expect(await answerOf(traefik.url)).toMatch(/^404/);

    const [rule, name] = ["Path(`/own`)", "cafe-v1-2-8000@http"];
    const own = { http: { routers: { own: { rule, service: name, middlewares: [name] } } } };
    const routed = await startTraefik(fleet, ODD_NAME, { options: "&router=off", own });
    await expect.poll(() => answerOf(`${routed.url}/own`)).toMatch(/^200/);
    expect(await answerOf(routed.url)).toMatch(/^404/);

    workers[0].close();
    expect(await askFour()).toEqual(new Set(["200 two"]));

    for (const { id } of workers) await fleet.api.mutate("instances.drain", { id });
    await expect.poll(ask).toMatch(/^503/);
    expect(traefik.log()).not.toContain("ERR");
  });

  embeddedTest("fails no request while worker scripts are updated in place, and then replaced", async ({ skip }) => {
    skip(!canRunScript);
    const server = join(tempDirectory(), "server.cjs");
    writeFileSync(server, SERVER);
    const commands = (word) => ({ run: `exec "${process.execPath}" "${server}" ${word}` });
    const health = {
      command: 'curl -fs --noproxy "*" "http://127.0.0.1:$OWN_PORT"',
      intervalSeconds: 0.2,
      failures: 100,
    };
    const workload = { ...SERVICE, health, commands: commands("old"), env: { IMAGE: "first" } };
    const fleet = await startFleet({ realTime: true, workload, settings: { endpointLagSeconds: 4 } });
    const { api, vast } = fleet;

    const started = new Set();
    async function startContainers() {
      for (const rental of vast.rentals().filter(({ id }) => !started.has(id))) {
        started.add(rental.id);
        const port = await freePort();
        showAddress(fleet, rental.id, "127.0.0.1", port);
        containerOf(rental, { OWN_PORT: String(port), VAST_MANAGER_TICK: "0.05" }).start();
      }
    }
    async function rollOut(edit) {
      await api.mutate("workloads.save", { name: WORKLOAD, ...edit });
      await api.mutate("workloads.rollout", { name: WORKLOAD, watchMinutes: 0 });
      const state = async () => (await api.query("workloads.rollouts")).rollouts[0].state;
      await expect.poll(() => startContainers().then(state), { timeout: 60_000, interval: 100 }).toBe("done");
    }

    const [first, second] = [await fleet.rent(), await fleet.rent()];
    vast.addOffer();
    await startContainers();
    // Much slower than heartbeats, or it would catch up in time with no wait at all.
    const traefik = await startTraefik(fleet, WORKLOAD, { pollMs: 2_000 });
    await expect.poll(() => listedIds(fleet)).toHaveLength(2);
    await expect.poll(() => answerOf(traefik.url)).toBe("200 old on first");

    const answers = [];
    let isOver = false;
    onTestFinished(() => {
      isOver = true;
    });
    const clients = [1, 2].map(async () => {
      for (; !isOver; await delay(10)) answers.push(await answerOf(traefik.url));
    });
    await rollOut({ commands: commands("new") });
    expect(await listedIds(fleet)).toEqual([first.id, second.id]);
    // The replacement is then all that can take over.
    await api.mutate("instances.drain", { id: first.id });
    await rollOut({ setEnv: { IMAGE: "second" } });
    isOver = true;
    await Promise.all(clients);

    expect(new Set(answers)).toEqual(new Set(["200 old on first", "200 new on first", "200 new on second"]));
    expect(await fleet.states()).toEqual(["killed", "killed", "running"]);
  });
});

describe.skipIf(lacksProgram("prometheus"))("the real Prometheus", () => {
  embeddedTest("scrapes the listed workers, and labels their series", async () => {
    const fleet = await startFleet({ workload: { name: ODD_NAME, ...SERVICE } });
    const worker = await runServing(fleet, "tokens_total 7\n");
    const ask = await startPrometheus(fleet, ODD_NAME);

    await expect
      .poll(async () => (await ask("query?query=tokens_total"))?.result, { interval: 200 })
      .toMatchObject([
        {
          metric: { workload: ODD_NAME, instance: `${worker.id}`, job: "cafe-v1-2-8000" },
          value: [expect.anything(), "7"],
        },
      ]);
  });
});
