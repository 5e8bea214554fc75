import type { Logger } from "pino";
import { msBetween, SECOND } from "../lib/clock";
import { singleFlight } from "../lib/single-flight";
import { spanInWords } from "../lib/text";
import { raiseCondition } from "./conditions";
import type { Database, Store } from "./db/database";

const PING_EVERY_MS = 2 * SECOND;
/** A connection that was closed and opened again is no outage. */
const SHORTEST_REPORTED_MS = 5 * SECOND;

export interface DatabaseWatch {
  /** As of the last ping. */
  readonly isDown: boolean;
  /** Pings now, unless a ping is out or the last one failed. */
  check(): Promise<void>;
  stop(): Promise<void>;
}

/** An outage cannot be stored or alerted while it lasts, so it is logged at once and raised when it is over. */
export function watchDatabase(services: Store & { database: Database; log: Logger }): DatabaseWatch {
  const { database, clock, log } = services;
  let since: Date | null = null;
  let isDown = false;

  async function ping() {
    const askedAt = clock.now();
    try {
      await database.ping();
    } catch (err) {
      if (!since) log.error({ err }, "The database does not answer, so no rental is being watched");
      since ??= askedAt;
      isDown = true;
      return;
    }
    isDown = false;
    if (!since) return;
    const ms = msBetween(since, clock.now());
    const message = `The database did not answer for ${spanInWords(ms)} from ${since.toISOString().slice(11, 19)} UTC. Rentals billed unwatched, and that time counts against no worker.`;
    log.warn(message);
    if (ms >= SHORTEST_REPORTED_MS)
      await raiseCondition(services, { kind: "database_outage", topic: since.toISOString(), message });
    since = null;
  }

  const pings = singleFlight(ping, (err) => log.warn({ err }, "An outage of the database could not be recorded"));
  const timer = setInterval(pings.runIfIdle, PING_EVERY_MS);
  return {
    get isDown() {
      return isDown;
    },
    async check() {
      if (isDown) return;
      await pings.runIfIdle();
      await pings.idle();
    },
    stop() {
      clearInterval(timer);
      return pings.idle();
    },
  };
}
