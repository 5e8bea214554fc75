import { DEFAULT_SETTINGS, type Settings } from "@/server/store/shapes/settings";

export type NumberSetting = Exclude<keyof Settings, "reapUnregistered">;

export const HINTS: Record<NumberSetting, string> = {
  maxDph: "A deploy or start that would go over it is refused. Lowering it kills nothing.",
  maxInstances: "Counts all that Vast may bill, stopped instances included.",
  dailyBudget: "Once a day (UTC) has cost this much, rentals and starts are refused. Leave it empty for none.",
  lowCreditHours: "Warns when the credit would last less than this at the present spend.",
  graceSeconds: "How long an instance must look missing, exited, offline or failed before it is killed.",
  idleWarnMinutes:
    "How long a running worker may do nothing before it is marked idle, alerted and left out of capacity.",
  autoBanHours: "How long a machine stays banned after a failed boot or benchmark.",
  endpointLagSeconds:
    "How long a worker goes on serving after it has left a list of endpoints that Traefik or another program polls.",
  retentionDays: "Older events and killed instances are deleted.",
};

const { maxDph, maxInstances, dailyBudget, lowCreditHours } = DEFAULT_SETTINGS;
export const SPENDING_PRESETS: Record<string, Partial<Settings>> = {
  Trial: { maxDph: 2, maxInstances: 3, dailyBudget: 20, lowCreditHours: 4 },
  Default: { maxDph, maxInstances, dailyBudget, lowCreditHours },
  "Large fleet": { maxDph: 100, maxInstances: 250, dailyBudget: null, lowCreditHours: 48 },
};
