// Apart from their schemas, which commands that only talk to a manager have no time to load.

export const MANAGER_VARIABLES = [
  "VAST_API_KEY",
  "VAST_TOTP_SECRET",
  "VAST_URL",
  "VAST_PACING",
  "VAST_SEARCH_ROWS",
  "PORT",
  "HOST",
  "PUBLIC_URL",
  "WORKER_LINK",
  "WORKERS_REST_ABOVE",
  "TRUST_PROXY",
  "DATABASE_URL",
  "DATA_DIR",
  "SNAPSHOT_MINUTES",
  "SNAPSHOTS_KEPT",
  "ADMIN_TOKEN",
  "MONITOR_CRON",
  "LOG_LEVEL",
  "LEGACY_LISTEN",
  "SSH_KEY_FILE",
  "SSH_USER",
  "CUZK_STATUS_PORT",
  "LLM_BASE_URL",
  "LLM_MODEL",
  "LLM_API_KEY",
] as const;

export const VARIABLE_NAMES: string[] = [...MANAGER_VARIABLES, "VAST_MANAGER_URL", "VAST_MANAGER_TOKEN"];
