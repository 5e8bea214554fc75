import { z } from "zod";
import type { FieldWords } from "../../lib/compare";

export const MODES = ["off", "suggest", "auto"] as const;

export const policySchema = z.strictObject({
  mode: z.string().trim().toLowerCase().pipe(z.enum(MODES)),
  /** Units of work an hour to hold while there is demand. */
  targetRate: z.number().min(0).max(1e12).nullable(),
  /** Workers kept even when idle. */
  minInstances: z.number().int().min(0).max(100_000),
  idleMinutes: z.number().min(0).max(10_080),
  /** With tasks as the demand source, how long a worker is kept after its last, unless `idleMinutes` is shorter. */
  taskIdleMinutes: z.number().min(0).max(10_080),
  /** This workload's own limits. The account's caps apply as well. */
  maxDph: z.number().min(0).max(1_000_000).nullable(),
  maxInstances: z.number().int().min(0).max(100_000).nullable(),
  /** The most capacity, as a share of the target, kept in reserve once workers keep getting lost. */
  maxSparePercent: z.number().min(0).max(100),
});
export type Policy = z.infer<typeof policySchema>;

export const DEFAULT_POLICY: Policy = {
  mode: "off",
  targetRate: null,
  minInstances: 0,
  idleMinutes: 60,
  taskIdleMinutes: 1,
  maxDph: null,
  maxInstances: null,
  maxSparePercent: 15,
};

export const POLICY_WORDS: FieldWords<Policy> = {
  mode: { label: "Mode" },
  targetRate: { label: "Target", unit: "/h" },
  minInstances: { label: "Fewest instances" },
  idleMinutes: { label: "Idle time", unit: "minutes" },
  taskIdleMinutes: { label: "Idle time after a task", unit: "minutes" },
  maxDph: { label: "Spending limit", unit: "$/h" },
  maxInstances: { label: "Most instances" },
  maxSparePercent: { label: "Spare, at most", unit: "%" },
};
