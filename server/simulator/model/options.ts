import type { Clock } from "../../lib/clock";

export interface SimulatorOptions {
  clock?: Clock;
  seed?: number;
  apiKey?: string;
  port?: number;
  /** Size of the generated market, by default that of the real one; 0 leaves it empty. */
  machines?: number;
  credit?: number;
  /** Enforce Vast's documented thresholds. */
  rateLimits?: boolean;
  /** Run a worker in each rental that is given a manager's URL and token. Workers keep real time, whatever the clock. */
  workers?: boolean;
  /** Simulated seconds per clock second. It speeds up boots, defects and workers' phases, not billing or rate limits. */
  pace?: number;
  /** Simulated seconds from a create to `running`; 0 means at once. */
  bootSeconds?: number;
  /** Real seconds for a worker's phases, in place of the paced ones. */
  phaseSeconds?: Partial<Record<"fetch" | "benchmark" | "start", number>>;
  /** Real seconds between a worker's heartbeats, and between its retries. */
  heartbeatSeconds?: number;
  quirks?: Partial<Quirks>;
}

/** Behaviour on which reports about Vast differ, or that only some accounts meet. All can be changed at any time. */
export function defaultQuirks() {
  return {
    /** How many full listings omit a new rental. */
    unlistedListings: 0,
    /** Show-one also answers null for a rental that the list omits. */
    showOmitsUnlisted: false,
    /** A filtered list sees an offline rental under the status that it had before. */
    offlineInvisibleToFilter: false,
    /** The v0 list still answers 200. */
    v0ListWorks: false,
    /** Rows that search returns in a UTC day before it answers 429. */
    searchRowsPerDay: 20_000,
    /** A spent quota refuses a search by `ask_contract_id` too. */
    quotaRefusesQuotes: true,
    /** The most rows in one reply, whatever `limit` asks for. Some callers get 64. */
    searchRowsPerReply: 512,
    /** Renting one slice of a machine takes the GPUs of those that overlap it. */
    slicesOverlap: true,
    searchIgnoresFilter: false,
    /** A `dph_total` filter sees the price at the default disk size, not at `allocated_storage`. */
    priceFilterIgnoresDisk: false,
    /** An on-demand rental's compute price over the quoted one. */
    listedPriceFactor: 1,
    /** Create answers `success: false` with a `new_contract` that is never scheduled. */
    createUnscheduled: false,
    /** A new account's cap on dollars an hour, over which a create answers `spend_rate_limit`. */
    spendLimitDph: Number.POSITIVE_INFINITY,
    /** Simulated seconds for which a stopped rental still reads `running`. */
    stopSeconds: 55,
    /** Simulated seconds for which a reboot keeps a container down, and what it reads meanwhile. */
    rebootSeconds: 20,
    rebootingStatus: "rebooting" as "rebooting" | "exited",
    offerGoneStatus: 400 as 400 | 404,
    accountId: 123_456,
    wrongKeyStatus: 404 as 401 | 404,
    /** The plain key opens only search and the two-factor login. */
    twoFactor: false,
    /** Clock seconds for which a two-factor session lasts. */
    sessionSeconds: 86_400,
    /** A two-factor code that is always right, for the demo's visitors. */
    standingCode: null as string | null,
    /** What a stopped rental reads. */
    stoppedStatus: "exited" as "exited" | "stopped",
    /** The error for destroying what is already gone. */
    goneError: "no_such_instance" as "no_such_instance" | "not_found",
    /** Clock seconds for which a rental stays listed, and billed, after an accepted destroy. */
    destroySeconds: 0,
    /** Bulk destroy reports success but skips every second id. */
    bulkDestroyPartial: false,
    /** Clock seconds after which Vast restarts a container whose main process ended; null for never. */
    restartAfterExitSeconds: null as number | null,
    /** Such a container's GPUs are billed while it is down. */
    exitedBillsCompute: false,
    /** Rentals stopped for lack of credit start by themselves after a top-up. */
    restartAfterTopUp: false,
    /** Images that fail to pull on every machine. */
    brokenImages: [] as string[],
    /** Images over which a host cannot build its SSH layer. They start only with the `args` runtype. */
    imagesWithoutSsh: /alpine|busybox/,
    /** Download billed for each image pull. */
    imageGb: 5,
    /** How many fetches of a log's `result_url` are refused before it is ready. */
    logUploadTries: 2,
  };
}
export type Quirks = ReturnType<typeof defaultQuirks>;
