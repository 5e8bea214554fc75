import type { Logger } from "pino";
import type { Config } from "../../lib/config";
import type { LogLines } from "../../lib/log";
import type { Redactor } from "../../lib/redact";
import type { Database, Store } from "../../store";
import type { EventFeed } from "../../store/events/feed";
import type { Instance, Workload } from "../../store/schema";
import type { VastClient } from "../../vast/client";
import type { VastSession } from "../../vast/session";
import type { VastCalls } from "../../vast/transport";
import type { Market } from "../market/market";

/** A workload's running workers, and how many of them show signs of a task. */
export interface Crew {
  workers: number;
  busy: number;
}

/** Where features have a say in the core's decisions. The entry plugs them in. */
export interface Hooks {
  /** What has been spent, and the downloads that Vast has yet to charge for. */
  boundToday(store: Store): Promise<number>;
  boundByInstances(store: Store, ids: number[]): Promise<Map<number, number>>;
  boundByWorkload(store: Store, name: string): Promise<number>;
  /** Each workload's own caps, where it has any. */
  workloadCaps(store: Store): Promise<{ workload: string; maxDph: number | null; maxInstances: number | null }[]>;
  /** How many workers of each workload are kept on purpose while there is no work for them. */
  keptWarm(store: Store, running: ReadonlyMap<string | null, Crew>): Promise<ReadonlyMap<string | null, number>>;
  /** Throws a Refusal if this workload's workers could not report, and would be rented for nothing. */
  requireWorkersHeard(services: Uses<"config">, workload: Workload): Promise<void>;
  /** Throws a Refusal if the autopilot cannot spare this instance. It runs in the transaction that removes it. */
  guardRemoval(locked: Store, leaving: Instance): Promise<void>;
}

/**
 * In a large fleet, the reply to a heartbeat is held while there is nothing to tell its worker. So the worker calls
 * seldom, and still hears of an order at once. News that is missed waits for the end of one rest.
 */
export interface Rests {
  /** How long this worker may rest. 0 while anything waits on its heartbeats or its logs. */
  secondsFor(instance: Instance): Promise<number>;
  /** Gives true after `seconds`, or false as soon as there is news. */
  begin(instance: Instance, seconds: number): Promise<boolean>;
  end(id: number): void;
  /** Nothing waits on a heartbeat that rests, so it can wait for others to share its statements. */
  gather(): Promise<void>;
  /** Keeps these workers awake for a while, whichever replica they call. */
  noteWatched(ids: number[]): Promise<void>;
}

/** All that the entry sets up. Only wiring takes it whole; a function names what it `Uses`. */
export interface Services extends Store {
  config: Config;
  database: Database;
  installationId: string;
  hooks: Hooks;
  feed: EventFeed;
  vast: VastClient;
  vastCalls: VastCalls;
  vastSession: VastSession;
  market: Market;
  rests: Rests;
  log: Logger;
  logLines: LogLines;
  redact: Redactor;
  /** Aborts at shutdown, and for the leader's work when it stops leading. */
  signal: AbortSignal;
  /** A copy whose `signal` and Vast client also end when `signal` aborts. */
  until(signal: AbortSignal): Services;
}

/** The database and the clock, and these. */
export type Uses<Name extends keyof Services> = Store & Pick<Services, Name>;
