import { setFlagsFromString } from "node:v8";
import { isOpenDemo } from "../api/auth/access";
import { anyoneSignedIn, issueSignInLink } from "../api/auth/passes";
import { oldAddressWarning } from "../core/fleet/moved-address";
import { HOUR, SECOND } from "../lib/clock";
import type { Config } from "../lib/config";
import { publishManager } from "./control";
import { startDemo } from "./wiring/demo";
import { type Manager, startManager } from "./wiring/manager";

/** Long enough for a create that is out to be answered. Whatever is cut off is picked up at the next start. */
const SHUTDOWN_PATIENCE_MS = 8 * SECOND;
export const SHORTEST_SAFE_TOKEN = 16;

export interface ServeOptions {
  dev?: boolean;
  dashboard?: boolean;
}

/** Runs the manager in the foreground until SIGINT or SIGTERM. */
export async function serve(config: Config, { dev = false, dashboard = true }: ServeOptions = {}): Promise<void> {
  // On a machine with memory to spare, V8 lets a heap reach four times what is in use before it collects.
  setFlagsFromString("--heap-growing-percent=50");
  const pages = !dashboard ? "none" : dev ? "dev" : "built";
  const manager = await (config.demo ? startDemo : startManager)({ config, pages });
  const { log, database } = manager.services;
  const control = await publishManager(manager);

  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.once(signal, async () => {
      log.info(`Shutting down on ${signal}`);
      setTimeout(() => process.exit(0), SHUTDOWN_PATIENCE_MS);
      await control.close();
      await manager.close();
      process.exit(0);
    });
  }
  // Rentals go on billing, so one stray failure must not take their monitor down.
  process.on("unhandledRejection", (err) => log.error({ err }, "An unexpected failure"));

  log.info({ url: manager.url, demo: config.demo, database: database.kind }, "Ready");
  if (config.adminToken && config.adminToken.length < SHORTEST_SAFE_TOKEN) {
    log.warn(`ADMIN_TOKEN is under ${SHORTEST_SAFE_TOKEN} characters, and could be guessed`);
  }
  const elsewhere = await oldAddressWarning(manager.services);
  if (elsewhere) log.warn(elsewhere);
  // Not through the log, which masks secrets and is shown to viewers.
  process.stdout.write(`\n${(await welcome(manager)).join("\n")}\n\n`);
}

async function welcome({ url, services, operatorToken }: Manager): Promise<string[]> {
  const { config } = services;
  const lines = [`vast-manager is running at ${url}`];
  if (config.demo) {
    lines.push("This is a demo on a simulated Vast: nothing is rented. To go live, set VAST_API_KEY and use `serve`.");
  }
  if (operatorToken?.madeNow) lines.push(`Operator token (shown this once): ${operatorToken.madeNow}`);
  if (operatorToken && !isOpenDemo(config) && !(await anyoneSignedIn(services))) {
    const { path } = await issueSignInLink(services, operatorToken.id, HOUR);
    lines.push(`Sign in (works once, for an hour): ${config.publicUrl ?? url}${path}`);
  }
  return lines;
}
