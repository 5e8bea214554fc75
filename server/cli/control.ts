import { once } from "node:events";
import { readFile, rm, writeFile } from "node:fs/promises";
import { createServer, request as httpRequest, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { readJson, sendJson } from "../api/http/bodies";
import { closeServer, listen } from "../api/http/listen";
import { listenerFor, type Route } from "../api/http/requests";
import type { Services } from "../core/fleet/services";
import { dump } from "../features/backup/dump";
import { MINUTE } from "../lib/clock";
import type { Config } from "../lib/config";
import { messageOf, Refusal, SetupError } from "../lib/errors";
import { hashSecret, newSecret } from "../lib/secrets";
import { embeddedDirectory } from "../store/db/open";
import { runTask, type TaskName } from "./tasks";

// The embedded database admits one process, so commands ask the manager that has it. It listens for them on a
// loopback port of its own, which no proxy publishes, and leaves the address and a secret beside the database.

const MAX_REQUEST_BYTES = 64 * 2 ** 20;
const SILENCE_MS = MINUTE;
const backupRequest = z.object({ logs: z.boolean() });
const taskRequest = z.object({ task: z.string(), input: z.unknown().optional() });

export interface ControlAddress {
  url: string;
  secret: string;
  /** Where people reach this manager. */
  managerUrl: string;
}

const controlFile = (config: Config) => `${embeddedDirectory(config)}.control`;

export async function serveControl(services: Services, managerUrl: string): Promise<{ close(): Promise<void> }> {
  const secret = newSecret("token");
  const route: Route = async (request, response, url) => {
    if (hashSecret(request.headers.authorization ?? "") !== hashSecret(secret)) {
      throw new Refusal("UNAUTHORIZED", "This port serves only the vast-manager command");
    }
    if (url.pathname === "/backup") {
      const { logs } = await readJson(request, backupRequest);
      return dump(services.database, services.clock, response, { logs, signal: services.signal });
    }
    const { task, input } = await readJson(request, taskRequest, MAX_REQUEST_BYTES);
    sendJson(response, 200, await runTask(services, task as TaskName, input));
  };
  const server = createServer(listenerFor(route, services.log));
  const url = await listen(server, { host: "127.0.0.1", port: 0 }, "the loopback interface");
  const file = controlFile(services.config);
  await writeFile(file, JSON.stringify({ url, secret, managerUrl } satisfies ControlAddress), { mode: 0o600 });
  return {
    async close() {
      await rm(file, { force: true });
      await closeServer(server);
    },
  };
}

/** Null while the holder of the database is starting, stopping, or another command. */
export async function findControl(config: Config): Promise<ControlAddress | null> {
  try {
    const address: ControlAddress = JSON.parse(await readFile(controlFile(config), "utf8"));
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
