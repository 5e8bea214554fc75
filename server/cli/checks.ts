import { randomUUID } from "node:crypto";
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { sendJson } from "../api/http/bodies";
import { closeServer, listen, localUrl } from "../api/http/listen";
import { isSpent } from "../core/fleet/account";
import { SECOND } from "../lib/clock";
import { type Config, isLoopback, publicUrlProblem } from "../lib/config";
import { messageOf, SetupError } from "../lib/errors";
import { isVastError, VastError } from "../vast/errors";
import { describeDatabase, NoData, withLink } from "./link";
import { SHORTEST_SAFE_TOKEN } from "./serve";
import type { VastAccess } from "./vast-access";
import { type LoginOptions, logInFromCommand } from "./vast-login";

export interface Check {
  name: string;
  status: "ok" | "warning" | "failed";
  detail: string;
  fix?: string;
}

export const verdictsOn = (name: string) => ({
  ok: (detail: string): Check => ({ name, status: "ok", detail }),
  warning: (detail: string, fix: string): Check => ({ name, status: "warning", detail, fix }),
  failed: (detail: string, fix: string): Check => ({ name, status: "failed", detail, fix }),
});

const REACH_TIMEOUT_MS = 10 * SECOND;

export async function checkKey(config: Config, access: VastAccess, login: LoginOptions): Promise<Check[]> {
  const { ok, warning, failed } = verdictsOn("Vast key");
  if (config.demo) {
    return [failed("VAST_API_KEY is not set, so `serve` runs the demo", "Make a key in Vast's console, and set it.")];
  }
  const vast = access.client();
  try {
    await vast.listPage(null).catch(async (error) => {
      if (!isVastError(error, "two_factor")) throw error;
      const problem = await logInFromCommand(access, login);
      if (problem) throw new VastError("two_factor", problem);
      await vast.listPage(null);
    });
  } catch (error) {
    if (isVastError(error, "two_factor")) {
      const fix = `Run \`vast-manager doctor --code CODE\`, or log in on the Fleet page. ${access.loginAdvice()}`;
      return [verdictsOn("Vast login").failed(error.message, fix)];
    }
    const fix = isVastError(error, "auth")
      ? "Copy VAST_API_KEY again. It needs misc, user_read, instance_read, instance_write and billing_read."
      : `Check this machine's network, and VAST_URL (${config.vast.url}).`;
    return [failed(messageOf(error), fix)];
  }
  const session = access.hasSession() ? [checkSession(config)] : [];
  try {
    const { dollars } = await vast.credit();
    const detail = `Accepted; the account has $${dollars.toFixed(2)} of credit`;
    const fix = "Top the account up: Vast runs nothing without credit.";
    return [isSpent(dollars) ? failed(detail, fix) : ok(detail), ...session];
  } catch (error) {
    const fix = "Give the key user_read. Without the credit, no exited instance is killed.";
    return [warning(`Accepted, but the credit cannot be read: ${messageOf(error)}`, fix), ...session];
  }
}

function checkSession({ totpSecret }: Config): Check {
  const { ok, warning } = verdictsOn("Vast login");
  const detail = "A two-factor session is open, and the manager shares it";
  const fix = "Set VAST_TOTP_SECRET. Without it, nothing can be destroyed from a lapse until someone logs in again.";
  return totpSecret ? ok(detail) : warning(detail, fix);
}

export async function checkDatabase(config: Config): Promise<{ checks: Check[]; running: boolean }> {
  const { ok, warning, failed } = verdictsOn("Database");
  const live = { ...config, demo: false };
  const place = describeDatabase(live);
  let running = false;
  let check: Check;
  try {
    check = await withLink(live, async (link) => {
      running = link.running;
      if ((await link.run("status")).demo)
        return failed(`${place} holds a demo`, "Give a live fleet another database.");
      return ok(`${place} opens; ${running ? "a manager is running on it" : "no manager is running"}`);
    });
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const fix = config.databaseUrl
      ? "Check that PostgreSQL is up, that the database exists, and DATABASE_URL's user and password."
      : "Run this as the manager's user, with a DATA_DIR that it can write.";
    const problem = !(error instanceof NoData) ? error.message : config.databaseUrl ? null : whyUnwritable(place);
    check = problem ? failed(problem, fix) : ok(`${place} is new, and is set up at the first start`);
  }
  if (config.databaseUrl) return { checks: [check], running };

  const { everyMinutes } = config.snapshots;
  const loss = everyMinutes > 0 ? `the ${everyMinutes} minutes since a snapshot` : "everything, as snapshots are off";
  const advice = warning(
    `The embedded database does not sync to disk: a power cut can lose ${loss}`,
    "For a live fleet, use PostgreSQL: set DATABASE_URL, and move the data with `backup` and `restore`.",
  );
  return { checks: [check, advice], running };
}

function whyUnwritable(path: string): string | null {
  if (!existsSync(path)) return whyUnwritable(dirname(path));
  return statSync(path).isDirectory() ? whyInaccessible(path, constants.W_OK) : `${path} is not a directory`;
}

function whyInaccessible(path: string, mode: number): string | null {
  try {
    accessSync(path, mode);
    return null;
  } catch (error) {
    return messageOf(error);
  }
}

export async function checkPublicUrl(config: Config, running: boolean): Promise<Check[]> {
  const { ok, warning, failed } = verdictsOn("Public URL");
  const { publicUrl } = config;
  const problem = publicUrlProblem(config);
  if (problem && config.workerLink === "ssh") return [];
  if (problem || !publicUrl) {
    const fix =
      "Set PUBLIC_URL to an https address on the internet that leads here, through a proxy or a tunnel. Or set WORKER_LINK=ssh, which needs none.";
    return [failed(problem ?? "", fix)];
  }

  // With no manager to answer, stand in for it. The 503 makes a worker that calls meanwhile try again.
  const proof = randomUUID();
  const standIn = createServer((_, response) => sendJson(response, 503, { error: "The manager is stopped", proof }));
  try {
    if (!running) await listen(standIn, config, "PORT or HOST");
  } catch (error) {
    return [verdictsOn("Port").failed(messageOf(error), "Stop what holds the port, or choose another.")];
  }
  const miss = await whyUnreached(publicUrl, running ? '{"ok":true,"leader":' : proof);
  if (standIn.listening) await closeServer(standIn);

  const bound = isLoopback(config.host)
    ? ` HOST=${config.host} admits only this machine, so the proxy must run here.`
    : "";
  const checks = [
    miss
      ? failed(
          `${publicUrl} does not lead here: ${miss}`,
          `Forward it to ${localUrl(config)}, with no sign-in in between.${bound}`,
        )
      : ok(`${publicUrl} leads here, when called from this machine`),
  ];
  const { protocol, hostname } = new URL(publicUrl);
  if (PRIVATE_ADDRESS.test(hostname)) {
    checks.push(warning(`${hostname} is a private address`, "Workers on Vast need one on the internet, or your VPN."));
  }
  if (protocol === "http:" && !isLoopback(hostname)) {
    checks.push(warning("It is not https, so tokens travel in the clear", "Put a TLS proxy or a tunnel in front."));
  }
  return checks;
}

const PRIVATE_ADDRESS = /^(10\.\d+|192\.168|172\.(1[6-9]|2\d|3[01]))\.\d+\.\d+$|\.(local|internal|lan)$/;

async function whyUnreached(publicUrl: string, expected: string): Promise<string | null> {
  try {
    const signal = AbortSignal.timeout(REACH_TIMEOUT_MS);
    const response = await fetch(`${publicUrl}/healthz`, { redirect: "manual", signal });
    return (await response.text()).includes(expected) ? null : `something else answers there, with ${response.status}`;
  } catch (error) {
    return messageOf(error);
  }
}

export function checkOptions({ adminToken, sshKeyFile }: Config): Check[] {
  const checks: Check[] = [];
  if (adminToken && adminToken.length < SHORTEST_SAFE_TOKEN) {
    const fix = `Use ${SHORTEST_SAFE_TOKEN} random characters or more, or unset it and use \`vast-manager token\`.`;
    checks.push(verdictsOn("ADMIN_TOKEN").warning("It is short enough to guess", fix));
  }
  if (sshKeyFile) {
    const { ok, failed } = verdictsOn("SSH key");
    const problem = whyInaccessible(sshKeyFile, constants.R_OK);
    checks.push(problem ? failed(problem, "Correct SSH_KEY_FILE, or unset it.") : ok(`${sshKeyFile} can be read`));
  }
  return checks;
}
