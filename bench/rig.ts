import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { io } from "socket.io-client";
import { startSimulator } from "../server/simulator";
import { startManager } from "../test/browser/support/manager";
import { createPostgresDatabase } from "../test/support/postgres";
import { ratePerSecond } from "./figures";

export type DatabaseKind = "embedded" | "postgres";
export type Rig = Awaited<ReturnType<typeof startRig>>;
export interface Worker {
  id: number;
  vastId: number;
  token: string;
}

const HEARTBEAT_MS = 30_000;

export function sendReport(url: string, token: string, name: string, input: object, agent: Agent | false) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return new Promise<string>((resolve, reject) => {
    request(`${url}/api/trpc/instances.${name}`, { method: "POST", agent, headers }, async (response) => {
      const body = await text(response);
      if (response.statusCode === 200) resolve(body);
      else reject(new Error(`${name} answered ${response.statusCode}: ${body}`));
    })
      .on("error", reject)
      .end(JSON.stringify(input));
  });
}

/** The built manager in its own process, with a fleet in `loading`, running under Vast's documented rate limits. */
export async function startRig(kind: DatabaseKind, size: number) {
  const sim = await startSimulator({ machines: 0 });
  const database = kind === "postgres" ? await createPostgresDatabase() : undefined;
  const env = { MONITOR_CRON: "*/5 * * * * *", ...(database && { DATABASE_URL: database.url }) };
  const manager = await startManager({ sim, env });
  const { api } = manager;

  await api.settings.update.mutate({ maxInstances: 2 * size, maxDph: 2 * size });
  await api.workloads.save.mutate({ name: "prover", image: "example/prover:1", minRate: 10 });
  const deploy = () => api.deploy.create.mutate({ offerId: sim.addOffer().id, workload: "prover" });
  await ratePerSecond(Array.from({ length: size }), 32, deploy);
  while ((await api.instances.summary.query()).counts.loading < size) await sleep(500);
  const workers: Worker[] = (await api.instances.list.query()).instances.map(({ id, vastId }) => ({
    id,
    vastId: vastId as number,
    token: sim.rental(vastId as number)?.env.VAST_MANAGER_TOKEN as string,
  }));

  // Renting 1,000 under the limits would take 80 minutes, so they apply only from here.
  await manager.stop();
  sim.enforceRateLimits(true);
  await manager.start({ VAST_PACING: "on" });

  // fetch would take as much CPU as the server that it is measuring.
  const agent = new Agent({ keepAlive: true });
  const report = (worker: Worker, name: string, input: object = {}) =>
    sendReport(manager.url, worker.token, name, input, agent);

  /** Every worker heartbeats each 30 s, evenly spread, until the returned function is called. */
  function keepHeartbeats(alsoSend?: (worker: Worker) => Promise<unknown>) {
    const startedAt = Date.now();
    let turn = 0;
    const timer = setInterval(() => {
      const worker = workers[turn++ % workers.length] as Worker;
      void report(worker, "heartbeat", { completed: ((Date.now() - startedAt) / 3_600_000) * (45 + (worker.id % 10)) });
      void alsoSend?.(worker);
    }, HEARTBEAT_MS / workers.length);
    return () => clearInterval(timer);
  }

  /** A socket that asks for what the Fleet page asks for. */
  async function openDashboard() {
    const socket = io(manager.url, { auth: { token: manager.token }, transports: ["websocket"], forceNew: true });
    await new Promise((resolve) => socket.emit("fleet:watch").once("fleet:snapshot", resolve));
    return socket;
  }

  async function openDashboards(count: number) {
    const sockets = [];
    while (sockets.length < count) sockets.push(await openDashboard());
    return sockets;
  }

  async function close() {
    // A heartbeat that is cut off would end the run with an error.
    while (Object.keys(agent.sockets).length > 0) await sleep(50);
    agent.destroy();
    await manager.close();
    await sim.close();
    await database?.drop();
  }
  return { sim, manager, workers, report, keepHeartbeats, openDashboard, openDashboards, close };
}

/** One boot's reports, each of which changes the instance's state. */
export const bootReports = (bootId: string): [name: string, input: object][] => [
  ["register", { bootId }],
  ["paramsDone", {}],
  ["benchDone", { rate: 50 }],
  ["running", {}],
];
