import type { Limits } from "@/server/store/shapes/limits";

export const LIMIT_FIELDS: Record<keyof Limits, { label: string; unit: string; hint: string }> = {
  maxHours: { label: "Time limit", unit: "hours", hint: "From its create, stopped or not." },
  maxDollars: { label: "Spend limit", unit: "$", hint: "All that it costs, disk included." },
  idleMinutes: { label: "Idle limit", unit: "min", hint: "Ends it after this long with no work." },
};

export const LIMIT_NAMES = Object.keys(LIMIT_FIELDS) as (keyof Limits)[];
