import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { readConfig } from "../../server/cli/wiring/config";
import { MONITOR_HOOKS } from "../../server/cli/wiring/hooks";
import { startManager } from "../../server/cli/wiring/manager";
import { createMonitor } from "../../server/core/monitor/monitor";
import { SECOND, systemClock } from "../../server/lib/clock";
import { startSimulator } from "../../server/simulator";
import { apiClient, connectDashboard } from "./client";
import { virtualClock } from "./clock";
import { emptyDatabase } from "./database";
import { repeatOnlyIfNeeded } from "./statement-log";

export const ADMIN_TOKEN = "the-operator-token-for-tests";
export const WORKLOAD = "render";
/** The virtual time between two passes of `fleet.pass`. */
const TICK_MS = 20 * SECOND;

/**
 * A real manager, database and simulator, over HTTP, closed when the test ends. It has the workload `render`.
 * By default time is virtual, and the monitor moves only when the test steps it. With `realTime` it runs by itself.
 */
export async function startFleet({
  realTime = false,
  env = {},
  simulator = {},
  settings = {},
  workload = {},
  tickMs = TICK_MS,
  firstTick = !realTime,
} = {}) {
  const clock = realTime ? systemClock : virtualClock();
  const vast = await startSimulator({
    clock,
    machines: 0,
    ...simulator,
    quirks: { stopSeconds: 0, ...simulator.quirks },
  });
  const database = await emptyDatabase();
  const dataDir = await mkdtemp(join(tmpdir(), "vast-manager-"));
  const sockets = [];
  let manager;
  let monitor;

  async function boot(overrides = {}) {
    const config = readConfig({
      VAST_API_KEY: vast.apiKey,
      VAST_URL: vast.url,
      VAST_PACING: "off",
      PORT: manager ? new URL(manager.url).port : "0",
      PUBLIC_URL: "http://127.0.0.1",
      DATA_DIR: dataDir,
      ADMIN_TOKEN,
      MONITOR_CRON: "* * * * * *",
      LOG_LEVEL: process.env.LOG_LEVEL ?? "silent",
      ...env,
      ...overrides,
    });
    manager = await startManager({ config, database, clock, pages: "none", lead: realTime });
    // The port is known only now.
    if (!("PUBLIC_URL" in env)) config.publicUrl = manager.url;
    monitor = realTime ? undefined : await createMonitor(manager.services, MONITOR_HOOKS, tickMs);
  }

  onTestFinished(async () => {
    for (const socket of sockets) socket.close();
    await vast.close();
    await manager?.close();
    await monitor?.idle();
    await database.close();
    await rm(dataDir, { recursive: true, force: true });
  });
  // In real time there is a leader's lock, which only PostgreSQL has.
  if (!realTime) repeatOnlyIfNeeded(database);
  await boot();

  const as = (token) => apiClient(() => manager.url, token);
  const api = as(ADMIN_TOKEN);

  const fleet = {
    clock,
    vast,
    api,
    as,
    get url() {
      return manager.url;
    },
    get services() {
      return manager.services;
    },
    get routes() {
      return manager.routes;
    },
    get monitor() {
      return monitor;
    },

    /** One whole turn of the monitor: act, observe and decide, act. */
    async tick() {
      await monitor.act();
      await monitor.tick();
      await monitor.act();
    },
    /** Lets virtual time go by, with the monitor watching. `each` runs before every tick. */
    async pass(seconds, each = undefined) {
      for (let left = seconds * SECOND; left > 0; left -= tickMs) {
        clock.advance(Math.min(left, tickMs));
        await each?.();
        await fleet.tick();
      }
    },
    runJob: (name) => manager.jobs.find((job) => job.name === name).run(manager.services),
    /** Stops the manager, runs `whileDown`, and starts it again on the same database and port. */
    async restart(whileDown = undefined, overrides = {}) {
      await manager.close();
      await whileDown?.();
      await boot(overrides);
      // The first call may still go down a kept-alive connection to the old server.
      await expect.poll(async () => (await fetch(`${manager.url}/healthz`)).ok).toBe(true);
    },

    instance: (id) => api.query("instances.get", { id }),
    states: async () => (await api.query("instances.list")).instances.map((instance) => instance.state),
    events: async (filter = {}) => (await api.query("events.list", { limit: 10_000, ...filter })).events,
    status: () => api.query("fleet.status"),
    conditions: async () => (await fleet.status()).conditions.map((condition) => condition.kind),
    async dashboard(auth = {}) {
      const dashboard = await connectDashboard(manager.url, { token: ADMIN_TOKEN, ...auth });
      sockets.push(dashboard.socket);
      return dashboard;
    },

    /** Saves a deploy of a new offer. Nothing is rented until the monitor acts. */
    async request(offer = {}, deploy = {}) {
      const { id: offerId } = vast.addOffer(offer);
      return (await api.mutate("deploy.create", { offerId, workload: WORKLOAD, ...deploy })).id;
    },
    /** A rented instance in `loading`. `report("register")` calls the manager as its worker. */
    async rent(offer = {}, deploy = {}) {
      const id = await fleet.request(offer, deploy);
      if (realTime) await expect.poll(async () => (await fleet.instance(id)).vastId).not.toBeNull();
      else await monitor.act();
      const { vastId, machineId } = await fleet.instance(id);
      const token = vast.rental(vastId).env.VAST_MANAGER_TOKEN;
      return {
        id,
        vastId,
        machineId,
        token,
        report: (name, input = {}) => as(token).mutate(`instances.${name}`, input),
      };
    },
    /** An instance in `running`, with this benchmark. */
    async run({ rate = 50, offer = {}, deploy = {} } = {}) {
      const worker = await fleet.rent(offer, deploy);
      await worker.report("register", { bootId: "first" });
      await worker.report("paramsDone");
      await worker.report("benchDone", { rate });
      await worker.report("running");
      return worker;
    },
    async runMany(count, options = {}) {
      const workers = [];
      while (workers.length < count) workers.push(await fleet.run(options));
      return workers;
    },
  };

  await api.mutate("settings.update", { maxDph: 1_000, maxInstances: 1_000, ...settings });
  await api.mutate("workloads.save", { name: WORKLOAD, image: "example/render:1", ...workload });
  if (firstTick) await monitor.tick();
  return fleet;
}
