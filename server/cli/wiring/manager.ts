import { createServer, type RequestListener } from "node:http";
import { createAccess } from "../../api/auth/access";
import { ensureOperatorToken } from "../../api/auth/tokens";
import { DATABASE_DOWN, dispatch } from "../../api/dispatch";
import { sendJson } from "../../api/http/bodies";
import type { Handlers } from "../../api/http/handlers";
import { closeServer, listen } from "../../api/http/listen";
import { loadPages } from "../../api/http/pages";
import { listenerFor, type Route } from "../../api/http/requests";
import { serveSockets } from "../../api/live/sockets";
import type { Services } from "../../core/fleet/services";
import { type Job, runJobs } from "../../core/monitor/jobs";
import { contendForLeadership, type Leadership } from "../../core/monitor/leadership";
import { scheduleMonitor } from "../../core/monitor/schedule";
import type { Clock } from "../../lib/clock";
import type { Config } from "../../lib/config";
import type { Database } from "../../store";
import { openDatabase } from "../../store/db/open";
import { type DatabaseWatch, watchDatabase } from "../../store/outages";
import { FEATURES, RENTING_FEATURES, SERVED } from "./features";
import { MONITOR_HOOKS } from "./hooks";
import { createServices } from "./services";

export interface ManagerOptions {
  config: Config;
  pages: "built" | "dev" | "none";
  /** False leaves the monitor and the jobs to the caller, who steps them by hand. */
  lead?: boolean;
  /** For one `run`: it rents nothing by itself, and makes or revokes no token. */
  temporary?: boolean;
  /** The caller closes a database that it passes in. */
  database?: Database;
  clock?: Clock;
  fetch?: typeof fetch;
}

export interface Manager {
  url: string;
  services: Services;
  jobs: Job[];
  /** The plain routes, such as `GET /metrics`. */
  routes: string[];
  operatorToken?: { id: number; madeNow?: string };
  close(): Promise<void>;
}

/** Wiring and shutdown. Parts close in the reverse of the order in which they were opened. */
export async function startManager(options: ManagerOptions): Promise<Manager> {
  const closers: (() => unknown)[] = [];
  const shutdown = new AbortController();
  async function close() {
    shutdown.abort();
    for (const closer of closers.splice(0).reverse()) await closer();
  }

  try {
    const database = options.database ?? (await openDatabase(options.config));
    if (!options.database) closers.push(database.close);

    let serve: RequestListener = (_, response) => sendJson(response, 503, { error: "The manager is starting" });
    const listener: RequestListener = (request, response) => serve(request, response);
    const server = createServer(listener);
    const url = await listen(server, options.config, "PORT or HOST");
    closers.push(() => server.listening && closeServer(server));

    // The demo's workers run in this process.
    const config: Config = options.config.demo
      ? { ...options.config, publicUrl: url, workerLink: "url" }
      : options.config;
    const services = await createServices({ ...options, config, database, signal: shutdown.signal });
    closers.push(services.feed.stop);
    const operatorToken = options.temporary ? undefined : await ensureOperatorToken(services, config.adminToken);

    const access = createAccess(services, config);
    const parts: Handlers[] = [];
    for (const setUp of [...FEATURES, ...(options.temporary ? [] : RENTING_FEATURES), ...SERVED]) {
      const part = await setUp(services, access, listener);
      parts.push(part);
      closers.push(() => part.stop?.());
    }
    const pages = options.pages === "none" ? undefined : await loadPages(server, options.pages === "dev");
    closers.push(() => pages?.close());
    // Ahead of the features, so that a request under way finds them still there.
    closers.push(() => closeServer(server));
    let sockets: { close(): void } | undefined;
    closers.push(() => sockets?.close());

    const jobs = parts.flatMap((part) => part.jobs ?? []);
    const leadership =
      options.lead === false ? undefined : await contendForLeadership(services, (own) => lead(own, jobs));
    closers.push(() => leadership?.stop());

    const routes = new Map(parts.flatMap((part) => Object.entries(part.routes ?? {})));
    const databaseWatch = watchDatabase(services);
    closers.push(databaseWatch.stop);
    routes.set("GET /healthz", health(databaseWatch, leadership));
    serve = listenerFor(dispatch(services, access, routes, pages, databaseWatch), services.log);
    // Not before the API answers: a dashboard that reconnects fetches at once.
    sockets = serveSockets(server, services, access, parts);
    return { url, services, jobs, routes: [...routes.keys()], operatorToken, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function lead(services: Services, jobs: Job[]) {
  const work = [await scheduleMonitor(services, MONITOR_HOOKS), runJobs(services, jobs)];
  return { idle: async () => void (await Promise.all(work.map((each) => each.idle()))) };
}

function health(database: DatabaseWatch, leadership: Leadership | undefined): Route {
  return async (_, response) => {
    await database.check();
    if (database.isDown) return sendJson(response, 503, { ok: false, leader: false, error: DATABASE_DOWN });
    sendJson(response, 200, { ok: true, leader: leadership?.leading ?? false });
  };
}
