import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { SECOND } from "../../lib/clock";
import { messageOf } from "../../lib/errors";
import { type ControlAddress, controlFile, postgresControlFiles, readControlFile } from "./control-file";
import { CommandFailure, EXIT, NoLocalManager, Unreachable } from "./failures";

const PING_PATIENCE_MS = 15 * SECOND;

export type Environment = Record<string, string | undefined>;

export interface LocalManager extends ControlAddress {
  dataDir: string;
  /** It is the one that `vast-manager demo` runs. */
  demo: boolean;
}

/** False for a file that a crash left behind, whoever has its port now. */
export async function isAnswering({ url, secret }: ControlAddress): Promise<boolean> {
  const signal = AbortSignal.timeout(PING_PATIENCE_MS);
  try {
    const request = { method: "POST", headers: { authorization: secret }, body: '{"task":"ping"}' };
    const response = await fetch(`${url}/task`, { ...request, signal, redirect: "manual" });
    return (await response.text()).trim() === "{}";
  } catch {
    if (signal.aborted) throw new Unreachable("The manager on this machine is running, but does not answer");
    return false;
  }
}

async function firstAnswering(files: string[]): Promise<ControlAddress | undefined> {
  for (const file of files) {
    const address = await readControlFile(file).catch((error) => {
      if (error.code !== "EACCES") return;
      const advice = "Run this as the manager's user, or give --url and --token.";
      throw new CommandFailure(`${file} cannot be read (${messageOf(error)}). ${advice}`, EXIT.notAllowed);
    });
    if (address && (await isAnswering(address))) return address;
  }
}

/** The demo never stands in for a live fleet whose manager is down: a kill would seem to work, and the rental bill on. */
export async function findLocalManager(environment: Environment, wantsDemo = false): Promise<LocalManager> {
  const dataDir = resolve(environment.DATA_DIR?.trim() || "data");
  const databaseUrl = environment.DATABASE_URL?.trim() || undefined;
  const hasEmbedded = !databaseUrl && existsSync(join(dataDir, "live"));
  if (!wantsDemo) {
    const files = hasEmbedded
      ? [controlFile({ dataDir, demo: false })]
      : postgresControlFiles({ dataDir, databaseUrl });
    const live = await firstAnswering(files);
    if (live) return { ...live, dataDir, demo: false };
  }
  const demo = await firstAnswering([controlFile({ dataDir, demo: true })]);
  if (demo && (wantsDemo || !(hasEmbedded || databaseUrl))) return { ...demo, dataDir, demo: true };
  throw new NoLocalManager(
    `No ${wantsDemo ? "demo" : "manager"} is running on ${dataDir}. Start one with \`vast-manager ${wantsDemo ? "demo" : "serve"}\`, ` +
      `or name one with --url and --token.${demo ? " For the demo that is running, add --demo." : ""}`,
  );
}
