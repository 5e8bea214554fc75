export const STATES = [
  "requested",
  "loading",
  "registered",
  "params_done",
  "bench_done",
  "running",
  "draining",
  "stopped",
  "killed",
] as const;
export type State = (typeof STATES)[number];

/** Rented, or about to be, but not working yet. */
export const BOOTING_STATES: readonly State[] = ["requested", "loading", "registered", "params_done", "bench_done"];

/** Its worker has called, and has not been stopped. */
export const REPORTING_STATES: readonly State[] = ["registered", "params_done", "bench_done", "running", "draining"];

const NEXT_STATES: Record<State, readonly State[]> = {
  requested: ["loading", "registered", "killed"],
  loading: ["registered", "running", "stopped", "killed"],
  registered: ["registered", "params_done", "running", "stopped", "killed"],
  params_done: ["registered", "bench_done", "running", "stopped", "killed"],
  bench_done: ["registered", "running", "stopped", "killed"],
  running: ["registered", "draining", "stopped", "killed"],
  draining: ["stopped", "killed"],
  stopped: ["loading", "killed"],
  killed: [],
};

export function canMove(from: State, to: State): boolean {
  return NEXT_STATES[from].includes(to);
}

/** Seconds allowed in each state. For `running` it is the silence allowed between heartbeats. */
export const DEFAULT_DEADLINES = {
  loading: 30 * 60,
  registered: 90 * 60,
  params_done: 45 * 60,
  bench_done: 15 * 60,
  running: 10 * 60,
  draining: 30 * 60,
};
export type Deadlines = typeof DEFAULT_DEADLINES;
