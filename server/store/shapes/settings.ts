import { z } from "zod";
import type { FieldWords } from "../../lib/compare";

export const settingsSchema = z.strictObject({
  /** How long an instance must look missing, exited, offline or failed before it is killed. */
  graceSeconds: z.number().min(1).max(86_400),
  maxDph: z.number().min(0).max(1_000_000),
  maxInstances: z.number().int().min(0).max(100_000),
  reapUnregistered: z.boolean(),
  /** How long a machine stays banned after a failed boot or benchmark. */
  autoBanHours: z.number().min(0).max(8_760),
  /** Warn when the credit would last less than this at the present spend. */
  lowCreditHours: z.number().min(0).max(8_760),
  /** How long a running worker may do nothing before it is marked idle. */
  idleWarnMinutes: z.number().positive().max(525_600),
  /** How long a worker goes on serving after it has left a list of endpoints that is being polled. */
  endpointLagSeconds: z.number().min(0).max(600),
  /** How long events and killed instances are kept. */
  retentionDays: z.number().min(1).max(3_650),
  /** Dollars a day (UTC) after which new rentals are refused. */
  dailyBudget: z.number().min(0).max(10_000_000).nullable(),
});
export type Settings = z.infer<typeof settingsSchema>;

export const DEFAULT_SETTINGS: Settings = {
  graceSeconds: 180,
  maxDph: 10,
  maxInstances: 50,
  reapUnregistered: false,
  autoBanHours: 24,
  lowCreditHours: 12,
  idleWarnMinutes: 15,
  endpointLagSeconds: 15,
  retentionDays: 30,
  dailyBudget: null,
};

export const SETTING_WORDS: FieldWords<Settings> = {
  graceSeconds: { label: "Grace period", unit: "seconds" },
  maxDph: { label: "Spend cap", unit: "$/h" },
  maxInstances: { label: "Instance cap" },
  reapUnregistered: { label: "Destroy unregistered rentals" },
  autoBanHours: { label: "Automatic ban", unit: "hours" },
  lowCreditHours: { label: "Low credit warning", unit: "hours" },
  idleWarnMinutes: { label: "Idle warning", unit: "min" },
  endpointLagSeconds: { label: "Wait for pollers", unit: "seconds" },
  retentionDays: { label: "Keep history for", unit: "days" },
  dailyBudget: { label: "Daily budget", unit: "$" },
};
