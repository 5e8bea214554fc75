import { setTimeout as delay } from "node:timers/promises";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export interface Clock {
  now(): Date;
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => new Date(),
  sleep: (ms, signal) => delay(ms, undefined, { signal }),
};

export function later(from: Date, ms: number): Date {
  return new Date(from.getTime() + ms);
}

export function msBetween(from: Date, to: Date): number {
  return to.getTime() - from.getTime();
}

/** Of the times that are known, as dates or Unix milliseconds. With none, the epoch. */
export function latest(...times: (Date | number | null | undefined)[]): Date {
  return new Date(Math.max(0, ...times.map((time) => time?.valueOf() ?? 0)));
}

export function dateOf(unixMs: number | null): Date | null {
  return unixMs === null ? null : new Date(unixMs);
}

export const iso = (time: Date | null) => time?.toISOString() ?? null;
