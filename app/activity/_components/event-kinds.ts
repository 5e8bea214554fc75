import type { EventType } from "@/server/store/shapes/events";

export const EVENT_KINDS: Partial<Record<EventType, string>> = {
  transition: "State changes",
  teardown: "Teardowns",
  note: "Notes on instances",
  condition: "Warnings",
  host: "Bans",
  workload: "Workloads",
  rollout: "Rollouts",
  batch: "Batches of tasks",
  demand: "Demand",
  scaler: "Scaler",
  alert_channel: "Alert channels",
  restore: "Restores",
  import: "Imports",
  settings: "Settings",
  token: "Access",
};
