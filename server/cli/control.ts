import { once } from "node:events";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { createServer, request as httpRequest, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { handleApi } from "../api/dispatch";
import { readJson, sendJson } from "../api/http/bodies";
import { closeServer, listen } from "../api/http/listen";
import { listenerFor, type Route } from "../api/http/requests";
import { API_PREFIX } from "../api/routers/trpc";
import type { Services } from "../core/fleet/services";
import { dump } from "../features/backup/dump";
import { MINUTE } from "../lib/clock";
import type { Config } from "../lib/config";
import { messageOf, Refusal, SetupError } from "../lib/errors";
import { hashSecret, newSecret } from "../lib/secrets";
import { type ControlAddress, controlFile, postgresControlFiles, readControlFile } from "./remote/control-file";
import { isAnswering } from "./remote/local";
import { AS_COMMAND_LINE, runTask, type TaskName } from "./tasks";
import type { Manager } from "./wiring/manager";

// Commands on the manager's machine need no token, and the embedded database admits only one process. So a manager
// listens for them on a loopback port of its own, which no proxy publishes, and leaves the address and a secret in DATA_DIR.

const MAX_REQUEST_BYTES = 64 * 2 ** 20;
const SILENCE_MS = MINUTE;
const backupRequest = z.object({ logs: z.boolean() });
const taskRequest = z.object({ task: z.string(), input: z.unknown().optional() });

/** Lets commands on this machine find `manager`, until `close`. */
export async function publishManager({ services, url: localUrl }: Pick<Manager, "services" | "url">) {
  const { config, log } = services;
  const secret = newSecret("token");
  const server = createServer(listenerFor(controlRoute(services, secret), log));
  const url = await listen(server, { host: "127.0.0.1", port: 0 }, "the loopback interface");
  const address: ControlAddress = { url, secret, localUrl, managerUrl: config.publicUrl ?? localUrl };
  const file = controlFile(config, new URL(url).port);
  try {
    await mkdir(config.dataDir, { recursive: true, mode: 0o700 });
    if (config.databaseUrl) await removeLeftovers(config);
    await writeFile(file, JSON.stringify(address), { mode: 0o600 });
  } catch (err) {
    // With PostgreSQL, nothing else needs to write there.
    if (!config.databaseUrl) throw err;
    log.info({ err }, "DATA_DIR cannot be written, so commands need --url and --token");
  }
  return {
    async close() {
      await rm(file, { force: true }).catch(() => {});
      await closeServer(server);
    },
  };
}

function controlRoute(services: Services, secret: string): Route {
  return async (request, response, url) => {
    if (hashSecret(request.headers.authorization?.replace(/^Bearer /, "") ?? "") !== hashSecret(secret)) {
      throw new Refusal("UNAUTHORIZED", "This port serves only the vast-manager command");
    }
    if (url.pathname.startsWith(API_PREFIX)) return handleApi(services, AS_COMMAND_LINE, request, response, url);
    if (url.pathname === "/backup") {
      const { logs } = await readJson(request, backupRequest);
      return dump(services.database, services.clock, response, { logs, signal: services.signal });
    }
    const { task, input } = await readJson(request, taskRequest, MAX_REQUEST_BYTES);
    sendJson(response, 200, await runTask(services, task as TaskName, input));
  };
}

/** The files of replicas that crashed. */
async function removeLeftovers(config: Config): Promise<void> {
  for (const file of postgresControlFiles(config)) {
    const answers = await readControlFile(file)
      .then(isAnswering)
      .catch(() => true);
    if (!answers) await rm(file, { force: true });
  }
}

/** Null while the holder of the database is starting, stopping, or another command. */
export async function findControl(config: Config): Promise<ControlAddress | null> {
  try {
    const address = await readControlFile(controlFile(config));
    (await askManager(address, "/task", { task: "ping" })).resume();
    return address;
  } catch {
    return null;
  }
}

export async function askManager(
  { url, secret }: ControlAddress,
  path: string,
  body: object,
): Promise<IncomingMessage> {
  const request = httpRequest(url + path, { method: "POST", headers: { authorization: secret }, agent: false });
  request.setTimeout(SILENCE_MS, () => request.destroy(new Error("it is not answering")));
  const [response] = (await once(request.end(JSON.stringify(body)), "response").catch((error) => {
    throw new SetupError(`The running manager cannot be asked: ${messageOf(error)}`);
  })) as [IncomingMessage];
  if (response.statusCode === 200) return response;
  throw new SetupError(((await json(response)) as { error: string }).error);
}
