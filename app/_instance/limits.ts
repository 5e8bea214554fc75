import type { InstanceView } from "@/server/core/fleet/view";
import { LIMIT_WORDS, type Limits } from "@/server/store/shapes/limits";

export const LIMIT_FIELDS: Record<keyof Limits, { label: string; unit: string; hint: string }> = {
  maxHours: { ...LIMIT_WORDS.maxHours, hint: "From its create, stopped or not." },
  maxDollars: { ...LIMIT_WORDS.maxDollars, hint: "All that it costs, disk included." },
  idleMinutes: { ...LIMIT_WORDS.idleMinutes, hint: "Ends it after this long with no work." },
};

export const LIMIT_NAMES = Object.keys(LIMIT_FIELDS) as (keyof Limits)[];

type Amounts = { [name in keyof Limits]?: number | null };

/** What a rental has used of its two limits of time, each in that limit's unit. */
export const timeUsed = ({ createdAt, idleSince }: Pick<InstanceView, "createdAt" | "idleSince">, now: number) => ({
  maxHours: (now - Date.parse(createdAt)) / 3_600_000,
  idleMinutes: idleSince ? (now - Date.parse(idleSince)) / 60_000 : 0,
});

export const isUsedUp = (limits: Amounts, used: Amounts) =>
  LIMIT_NAMES.some((name) => (limits[name] ?? Number.POSITIVE_INFINITY) <= (used[name] ?? 0));
