interface KillKind {
  /** A verdict on health, which the hold on mass kills can delay. */
  health?: true;
  /** Goes on the machine's record. On a worker that never ran, it also counts towards pausing the workload. */
  failure?: true;
  /** Earns the machine an expiring ban, if the worker never ran. */
  bans?: true;
}

const kinds = {
  ordered: {},
  drained: {},
  finished: {},
  bad_host: {},
  over_cap: {},
  not_rented: {},
  account_refused: {},
  not_started: {},
  outbid: {},
  reaped: {},
  released: {},
  account_moved: {},
  time_limit: {},
  spend_limit: {},
  idle: {},
  expired: { health: true },
  disappeared: { health: true },
  exited: { health: true, failure: true },
  offline: { health: true, failure: true },
  crash_loop: { health: true, failure: true },
  silent: { health: true, failure: true },
  unhealthy: { health: true, failure: true },
  loading_deadline: { health: true, failure: true, bans: true },
  registered_deadline: { health: true, failure: true, bans: true },
  slow_download: { health: true, failure: true, bans: true },
  params_done_deadline: { health: true, failure: true, bans: true },
  bench_done_deadline: { health: true, failure: true },
  pull_error: { failure: true, bans: true },
  container_error: { failure: true, bans: true },
  benchmark: { failure: true, bans: true },
  worker_failed: { health: true, failure: true, bans: true },
} satisfies Record<string, KillKind>;

export type KillCode = keyof typeof kinds;
export const KILL_KINDS: Record<KillCode, KillKind> = kinds;

/** The cause of an `over_cap` kill of a rental that Vast listed above its `maxPrice`. */
export const DEARER_THAN_QUOTED = "dearer_than_quoted";

export const isFailure = (code: KillCode | null, cause?: string | null) =>
  cause === DEARER_THAN_QUOTED || (code !== null && KILL_KINDS[code].failure === true);

/** The cause of a deploy that we dropped for a reason of our own, which says nothing about its machine. */
export const NOT_SENT = "not_sent";

export function badHostKill(machineId: number, banReason: string) {
  return { code: "bad_host", reason: `Machine ${machineId} is a bad host: ${banReason}` } as const;
}
