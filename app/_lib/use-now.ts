import { create } from "zustand";

let skewMs = 0;
const useTime = create(() => Date.now());
const tick = () => useTime.setState(Date.now() + skewMs);
if (typeof window !== "undefined") setInterval(tick, 1000);

/** Deadlines and ages are the server's times, so they are read against its clock. */
export function syncClock(serverTime: string) {
  skewMs = Date.parse(serverTime) - Date.now();
  tick();
}

/** Derives a value from the time on one shared timer, and renders again only when that value changes. */
export const useClock = <T extends string | number | boolean | null>(derive: (now: number) => T): T => useTime(derive);

/** The time in milliseconds, once a second. */
export const useNow = () => useTime();
