/** What the environment has set. `cli/wiring/config.ts` reads it. */
export interface Config {
  demo: boolean;
  /** Seconds of the workers' time in one of ours. Only the demo's is not 1. */
  pace: number;
  vast: { apiKey: string; url: string; pacing: boolean };
  totpSecret?: string;
  searchRows: number;
  /** Workers rest once the fleet has more instances than this. */
  restAbove: number;
  host: string;
  port: number;
  publicUrl?: string;
  /** Whether new workers call `publicUrl`, or are dialled. */
  workerLink: "url" | "ssh";
  trustProxy: boolean;
  databaseUrl?: string;
  dataDir: string;
  snapshots: { everyMinutes: number; kept: number };
  adminToken?: string;
  monitorCron: string;
  logLevel: "debug" | "info" | "warn" | "error" | "silent";
  legacyListen?: { host: string; port: number };
  sshKeyFile?: string;
  sshUser: string;
  cuzkStatusPort: number;
  llm?: { baseUrl: string; model: string; apiKey?: string };
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(hostname);
}

export const isSimulated = ({ vast }: Config) => isLoopback(new URL(vast.url).hostname);

/** In DATA_DIR. */
export const OWN_SSH_KEY_FILE = "ssh_key";

/** Why a rented worker could not reach this manager, or null if it could. */
export function publicUrlProblem(config: Config): string | null {
  const { publicUrl } = config;
  if (!publicUrl) return "PUBLIC_URL is not set, so a rented worker could not reach this manager";
  const { hostname } = new URL(publicUrl);
  if ((isLoopback(hostname) || hostname === "0.0.0.0") && !isSimulated(config)) {
    return `PUBLIC_URL (${publicUrl}) is a loopback address, which a worker on Vast cannot reach`;
  }
  return null;
}
