import { type Config, readConfig } from "./config";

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
