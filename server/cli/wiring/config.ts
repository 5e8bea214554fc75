import { resolve } from "node:path";
import cron from "node-cron";
import { z } from "zod";
import type { Config } from "../../lib/config";
import { SetupError } from "../../lib/errors";
import { parseTotp } from "../../vast/totp";
import type { MANAGER_VARIABLES } from "./variable-names";

const httpUrl = z
  .url({ protocol: /^https?$/, error: "must be an http(s) URL, such as https://fleet.example.com" })
  .transform((url) => url.replace(/\/+$/, ""));
function wholeNumber(least: number, most: number, noun = "whole number") {
  const range = `must be a ${noun} from ${least} to ${most}`;
  return z.coerce.number<string>(range).int(range).min(least, range).max(most, range);
}
const port = wholeNumber(0, 65535, "port number");
const onOff = z.stringbool("must be on or off");
const headerSafe = z.string().regex(/^[!-~]{1,512}$/, "must be up to 512 printable characters with no spaces");
const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;

const variables = z.object({
  VAST_API_KEY: headerSafe.optional(),
  VAST_TOTP_SECRET: z
    .string()
    .max(1_024)
    .refine(
      parseTotp,
      "must be the authenticator's setup key (letters, and digits from 2 to 7) or its otpauth:// URL, not a code",
    )
    .optional(),
  VAST_URL: httpUrl.default("https://console.vast.ai"),
  VAST_PACING: onOff.default(true),
  VAST_SEARCH_ROWS: wholeNumber(1, 1_000_000_000).default(20_000),
  PORT: port.default(3000),
  HOST: z.string().default("127.0.0.1"),
  PUBLIC_URL: httpUrl.optional(),
  WORKER_LINK: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["url", "ssh"], "must be url or ssh"))
    .optional(),
  WORKERS_REST_ABOVE: wholeNumber(0, 1_000_000).default(50),
  TRUST_PROXY: onOff.default(false),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "must look like postgres://user:password@host/database")
    .optional(),
  DATA_DIR: z.string().default("./data"),
  SNAPSHOT_MINUTES: wholeNumber(0, 10_080).default(30),
  SNAPSHOTS_KEPT: wholeNumber(1, 1_000).default(24),
  ADMIN_TOKEN: headerSafe.optional(),
  MONITOR_CRON: z
    .string()
    .refine(cron.validate, "must be a cron expression, such as */5 * * * * *")
    .default("*/5 * * * * *"),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(LOG_LEVELS, `must be one of ${LOG_LEVELS.join(", ")}`))
    .default("info"),
  LEGACY_LISTEN: z
    .string()
    .regex(/^(off|.+:\d+)$/i, "must be host:port, such as 127.0.0.1:1235, or off")
    .transform((address) => /^\[?(?<host>.+?)\]?:(?<port>\d+)$/.exec(address)?.groups)
    .pipe(z.object({ host: z.string(), port }).optional())
    .optional(),
  SSH_KEY_FILE: z.string().optional(),
  SSH_USER: z.string().default("root"),
  CUZK_STATUS_PORT: wholeNumber(1, 65535, "port number").default(9821),
  LLM_BASE_URL: httpUrl.optional(),
  LLM_MODEL: z.string().optional(),
  LLM_API_KEY: headerSafe.optional(),
} satisfies Record<(typeof MANAGER_VARIABLES)[number], z.ZodType>);

export function readConfig(environment: Record<string, string | undefined>): Config {
  // An empty variable, as a Compose file or a half-filled .env leaves it, means unset.
  const given = Object.fromEntries(
    Object.entries(environment).map(([name, text]) => [name, text?.trim() || undefined]),
  );
  const parsed = variables.safeParse(given);
  if (!parsed.success) {
    throw new SetupError(parsed.error.issues.map((issue) => `${String(issue.path[0])} ${issue.message}`).join("\n"));
  }
  const env = parsed.data;
  if (Boolean(env.LLM_BASE_URL) !== Boolean(env.LLM_MODEL)) {
    throw new SetupError("LLM_BASE_URL and LLM_MODEL must be set together");
  }
  return {
    demo: env.VAST_API_KEY === undefined,
    pace: 1,
    vast: { apiKey: env.VAST_API_KEY ?? "", url: env.VAST_URL, pacing: env.VAST_PACING },
    totpSecret: env.VAST_TOTP_SECRET,
    searchRows: env.VAST_SEARCH_ROWS,
    host: env.HOST,
    port: env.PORT,
    publicUrl: env.PUBLIC_URL,
    workerLink: env.WORKER_LINK ?? (env.PUBLIC_URL ? "url" : "ssh"),
    restAbove: env.WORKERS_REST_ABOVE,
    trustProxy: env.TRUST_PROXY,
    databaseUrl: env.DATABASE_URL,
    dataDir: resolve(env.DATA_DIR),
    snapshots: { everyMinutes: env.SNAPSHOT_MINUTES, kept: env.SNAPSHOTS_KEPT },
    adminToken: env.ADMIN_TOKEN,
    monitorCron: env.MONITOR_CRON,
    logLevel: env.LOG_LEVEL,
    legacyListen: env.LEGACY_LISTEN,
    sshKeyFile: env.SSH_KEY_FILE,
    sshUser: env.SSH_USER,
    cuzkStatusPort: env.CUZK_STATUS_PORT,
    llm:
      env.LLM_BASE_URL && env.LLM_MODEL
        ? { baseUrl: env.LLM_BASE_URL, model: env.LLM_MODEL, apiKey: env.LLM_API_KEY }
        : undefined,
  };
}

/** A list of what is let in, so that a variable added later cannot lead the demo to anything live. */
const DEMO_VARIABLES = [
  "PORT",
  "HOST",
  "TRUST_PROXY",
  "DATA_DIR",
  "ADMIN_TOKEN",
  "MONITOR_CRON",
  "LOG_LEVEL",
  "LLM_BASE_URL",
  "LLM_MODEL",
  "LLM_API_KEY",
];

export function demoConfig(environment: Record<string, string | undefined>): Config {
  return readConfig(Object.fromEntries(DEMO_VARIABLES.map((name) => [name, environment[name]])));
}
