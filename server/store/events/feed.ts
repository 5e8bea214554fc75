import { gt, sql } from "drizzle-orm";
import type { Logger } from "pino";
import { SECOND } from "../../lib/clock";
import { singleFlight } from "../../lib/single-flight";
import type { Database } from "../db/database";
import { events as stored } from "../schema";
import type { FleetEvent } from "../shapes/events";
import { EVENTS_CHANNEL } from "./append";
import { latestSeq, toEvent } from "./read";

const PAGE = 500;
/** Notifications are only a wake-up. This covers one that never arrives. */
const FALLBACK_POLL_MS = 2 * SECOND;

/** Follows the event log for this process: each event reaches each listener once, in order. */
export interface EventFeed {
  /** The last event handed to listeners. */
  readonly seq: number;
  subscribe(listener: (events: FleetEvent[]) => void): () => void;
  /** Settles once everything committed before the call has been handed over. */
  catchUp(): Promise<void>;
  stop(): Promise<void>;
}

export async function followEvents(database: Database, log: Logger): Promise<EventFeed> {
  const listeners = new Set<(events: FleetEvent[]) => void>();
  let seq = await latestSeq(database.db);
  let stopped = false;
  const pageAfter = database.db
    .select()
    .from(stored)
    .where(gt(stored.seq, sql.placeholder("seq")))
    .orderBy(stored.seq)
    .limit(PAGE)
    .prepare("events_after");

  function deliver(events: FleetEvent[]) {
    for (const listener of [...listeners]) {
      try {
        listener(events);
      } catch (err) {
        log.error({ err }, "An event listener failed");
      }
    }
  }

  const reader = singleFlight(
    async () => {
      while (!stopped) {
        const events = (await pageAfter.execute({ seq })).map(toEvent);
        const last = events.at(-1);
        if (!last) return;
        seq = last.seq;
        deliver(events);
        if (events.length < PAGE) return;
      }
    },
    (err) => log.warn({ err }, "The event log cannot be read"),
  );
  await database.listen(EVENTS_CHANNEL, reader.run, reader.run);
  const poll = setInterval(reader.run, FALLBACK_POLL_MS);

  return {
    get seq() {
      return seq;
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    catchUp: reader.run,
    stop() {
      stopped = true;
      clearInterval(poll);
      return reader.idle();
    },
  };
}
