/** Checked inside the container: a command, or an HTTP port with an optional path. */
export interface HealthCheck {
  command?: string;
  port?: number;
  path?: string;
  intervalSeconds: number;
  failures: number;
}

export const HEALTH_STATES = ["starting", "passing", "failing"] as const;
export type Health = (typeof HEALTH_STATES)[number];

/** Percent. Below this a GPU is unused. */
export const GPU_IN_USE = 2;

/** How `run` last ended. */
export interface Exits {
  status: number;
  /** Runs in a row that ended soon with nothing done, with any status. */
  endings: number;
  /** Runs in a row that failed within a minute. */
  crashes: number;
  lines: string;
}

/** What a worker last said of itself. Times are Unix milliseconds. */
export interface Vitals {
  gpuUtil?: number;
  gpuTemp?: number;
  /** When its GPU was last seen in use. */
  busyAt?: number;
  /** From 0 to 1. */
  diskUsed?: number;
  /** Absent where nothing is checked. */
  health?: Health;
  /** From the check's failure until it passes again, across a restart of `run`. */
  unhealthy?: { since: number; detail: string };
  exits?: Exits;
  /** Those of `exits.endings` that came with status 0 while there was no work for it. */
  excusedEndings?: number;
  loopingSince?: number;
}

/** The reported progress of a download. A mark is a time and the share done by then. */
export interface FetchTrend {
  rises: number;
  /** It went back, so it does not measure the whole download. */
  fell: boolean;
  /** Two marks a few minutes apart, the older first. */
  marks: [older: [number, number], newer: [number, number]];
}

/** Something for the worker script to do. Its id is the time at which it was ordered. */
export interface Command {
  id: number;
  /** `update` has it finish its work, within `seconds`, and start over with its job fetched afresh. */
  name: "restart" | "update";
  seconds?: number;
}

/** We have ordered its job to go down, at this time. It lasts until the worker registers again. */
export interface Interruption {
  kind: "reboot" | "update";
  at: number;
}
