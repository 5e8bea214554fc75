import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { io } from "socket.io-client";
import { hashSecret, newSecret } from "../server/lib/secrets";
import { type Simulator, startSimulator } from "../server/simulator";
import type { Db } from "../server/store";
import { openEmbedded } from "../server/store/db/embedded";
import { openPostgres } from "../server/store/db/postgres";
import { getInstance } from "../server/store/instances";
import { instances } from "../server/store/schema";
import { startManager } from "../test/browser/support/manager";
import { createPostgresDatabase } from "../test/support/postgres";
import type { Worker } from "./calls";
import { postmasterOf } from "./usage";

export type DatabaseKind = "embedded" | "postgres";
export type Rig = Awaited<ReturnType<typeof startRig>>;

/** What a load can be aimed at: the manager, or the bare server. */
export interface Target {
  workers: Worker[];
  urls: string[];
  token: string;
  pids: number[];
  postmaster?: number;
  close(): Promise<void>;
}

const ROWS_AT_ONCE = 200;

/** Copies the one deployed instance, each time with a rental and a token of its own. */
async function multiply(db: Db, sim: Simulator, size: number): Promise<void> {
  const { id: _, ...first } = await getInstance(db, 1);
  const rows = Array.from({ length: size - 1 }, () => {
    const [uuid, token] = [randomUUID(), newSecret("worker")];
    const label = first.label?.replace(first.uuid, uuid);
    const env = { ...sim.rental(first.vastId as number)?.env, VAST_MANAGER_TOKEN: token };
    const { id: vastId } = sim.addRental({ label, env });
    return { ...first, uuid, label, vastId, tokenHash: hashSecret(token), requestId: null, quotedDph: null };
  });
  for (let from = 0; from < rows.length; from += ROWS_AT_ONCE) {
    await db.insert(instances).values(rows.slice(from, from + ROWS_AT_ONCE));
  }
}

/** The built manager, one process for each replica, with a fleet in `loading`, under Vast's documented rate limits. */
export async function startRig(kind: DatabaseKind, size: number, { replicas = 1, machines = 0 } = {}) {
  const sim = await startSimulator({ machines });
  const server = kind === "postgres" ? await createPostgresDatabase() : undefined;
  const env = { MONITOR_CRON: "*/5 * * * * *", ...(server && { DATABASE_URL: server.url }) };
  const manager = await startManager({ sim, env });
  const { api } = manager;

  await api.settings.update.mutate({ maxInstances: 2 * size, maxDph: 10 * size });
  await api.workloads.save.mutate({ name: "prover", image: "example/prover:1", minRate: 10 });
  await api.deploy.create.mutate({ offerId: sim.addOffer().id, workload: "prover" });
  while ((await api.instances.summary.query()).counts.loading < 1) await sleep(100);
  await manager.stop();

  const database = server ? await openPostgres(server.url) : await openEmbedded(join(manager.dataDir, "live"));
  await multiply(database.db, sim, size);
  await database.close();

  // A fleet of this size took hours to rent, so Vast's list of it has long been stored.
  const restartedAt = new Date().toISOString();
  await manager.start();
  while (((await api.fleet.status.query()).inventory.sweptAt ?? "") < restartedAt) await sleep(500);
  const listed = (await api.instances.list.query()).instances;
  await manager.stop();

  sim.enforceRateLimits(true);
  await manager.start({ VAST_PACING: "on" });
  const managers = [manager];
  while (managers.length < replicas) {
    managers.push(await startManager({ sim, env: { ...env, VAST_PACING: "on", PUBLIC_URL: manager.url } }));
  }
  const urls = managers.map(({ url }) => url);
  // Rendering a page loads more of Next, whose hooks then slow every promise of the process.
  for (const url of urls) await (await fetch(`${url}/instances/1`)).text();
  const workers: Worker[] = listed.map(({ id, vastId }) => ({
    id,
    vastId: vastId as number,
    token: sim.rental(vastId as number)?.env.VAST_MANAGER_TOKEN as string,
    url: urls[id % replicas] as string,
  }));

  async function close() {
    await Promise.all(managers.map((each) => each.close()));
    await sim.close();
    await server?.drop();
  }
  const pids = managers.map((each) => each.pid() as number);
  const postmaster = server && (await postmasterOf(server.url));
  return { sim, manager, workers, urls, token: manager.token, pids, postmaster, close };
}

export async function startBareServer(size: number): Promise<Target> {
  const child = fork(new URL("bare-server.ts", import.meta.url));
  const [port] = await once(child, "message");
  const url = `http://127.0.0.1:${port}`;
  const workers = Array.from({ length: size }, (_, id) => ({ id, vastId: id, token: String(id), url }));
  return { workers, urls: [url], token: "", pids: [child.pid as number], close: async () => void child.kill() };
}

/** A socket that asks for what the Fleet page asks for. */
export async function openDashboard({ urls, token }: Target, index = 0) {
  const socket = io(urls[index % urls.length], { auth: { token }, transports: ["websocket"], forceNew: true });
  await new Promise((resolve) => socket.emit("fleet:watch").once("fleet:snapshot", resolve));
  return socket;
}

export async function openDashboards(target: Target, count: number) {
  const sockets = [];
  while (sockets.length < count) sockets.push(await openDashboard(target, sockets.length));
  return sockets;
}
