import { type Client, createClient } from "../../api/client";
import type { OutputOptions } from "../terminal/output";
import { CommandFailure } from "./failures";
import { type Environment, findLocalManager, type LocalManager } from "./local";
import { callManager, managerAddress } from "./transport";

export interface ManagerOptions extends OutputOptions {
  url?: string;
  token?: string;
  demo?: boolean;
}

export interface FoundManager {
  client: Client;
  /** Where people reach it. */
  url: string;
  /** Set if it was found by this directory's data. */
  local?: Pick<LocalManager, "dataDir" | "demo">;
}

/** The address that was asked for, if any. An option overrules a variable, and `--demo` is one. */
export function givenUrl(options: ManagerOptions, environment: Environment = process.env): string | undefined {
  // As from `--url "$UNSET"`, which must not fall back to another manager.
  if (options.url?.trim() === "") throw new CommandFailure("--url is empty");
  if (options.url && options.demo) throw new CommandFailure("Give --url or --demo: that address may be a live fleet's");
  return options.url?.trim() ?? (options.demo ? undefined : environment.VAST_MANAGER_URL?.trim() || undefined);
}

function givenToken(options: ManagerOptions, environment: Environment): string | undefined {
  const inherited = options.demo ? undefined : environment.VAST_MANAGER_TOKEN?.trim() || undefined;
  const token = (options.token ?? inherited)?.trim().replace(/^bearer\s+/i, "");
  if (token === undefined || /^[!-~]{1,512}$/.test(token)) return token;
  throw new CommandFailure("The token must be 1 to 512 printable characters with no spaces");
}

/** Throws `NoLocalManager` if no address is given and none runs here. A given address is not tried until the first call. */
export async function findManager(
  options: ManagerOptions,
  environment: Environment = process.env,
): Promise<FoundManager> {
  const token = givenToken(options, environment);
  const typed = givenUrl(options, environment);
  if (typed) {
    const url = managerAddress(typed);
    return { url, client: createClient({ url, token, fetch: (address, init) => callManager(url, address, init) }) };
  }

  const first = await findLocalManager(environment, options.demo);
  let current: LocalManager | undefined = first;
  async function send(path: string, init: RequestInit): Promise<Response> {
    current ??= await findLocalManager(environment, first.demo);
    if (current.demo !== first.demo) throw new CommandFailure("The manager has stopped, and only a demo is running");
    // A token gets what it allows and no more, so it goes to the manager's ordinary port.
    const [origin, secret] = token ? [current.localUrl, token] : [current.url, current.secret];
    const headers = { ...init.headers, authorization: `Bearer ${secret}` };
    try {
      return await callManager(first.managerUrl, origin + path, { ...init, headers });
    } catch (error) {
      // After a restart it has another port, and another secret.
      current = undefined;
      throw error;
    }
  }
  const { managerUrl: url, dataDir, demo } = first;
  return { url, client: createClient({ url: "", fetch: send }), local: { dataDir, demo } };
}
