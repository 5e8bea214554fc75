import { useSyncExternalStore } from "react";

const listeners = new Set<() => void>();
let timer: ReturnType<typeof setInterval> | undefined;
let skewMs = 0;
let now = Date.now();

function tick() {
  now = Date.now() + skewMs;
  for (const listener of listeners) listener();
}

/** Deadlines and ages are the server's times, so they are read against its clock. */
export function syncClock(serverTime: string) {
  skewMs = Date.parse(serverTime) - Date.now();
  tick();
}

function subscribe(listener: () => void) {
  if (listeners.size === 0) {
    now = Date.now() + skewMs;
    timer = setInterval(tick, 1000);
  }
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) clearInterval(timer);
  };
}

/** Derives a value from the time on one shared timer, and renders again only when that value changes. */
export function useClock<T extends string | number | boolean | null>(derive: (now: number) => T): T {
  const read = () => derive(now);
  return useSyncExternalStore(subscribe, read, read);
}

/** The time in milliseconds, once a second. */
export const useNow = () => useClock((time) => time);
