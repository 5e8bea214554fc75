import { setTimeout as delay } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { msBetween, SECOND } from "../../lib/clock";
import { type FleetEvent, notify } from "../../store";
import { isLive } from "../../store/instances";
import { instances } from "../../store/schema";
import type { State } from "../../store/shapes/states";
import { endOf } from "./limits";
import type { Rests, Uses } from "./services";

export const REST_SECONDS = 20;
/** The script's pace when it does not rest. */
const SHORTEST_REST_SECONDS = 5;
/** A rest is at most this share of any time that a silence is measured against. */
const SHARE_OF_A_SILENCE = 0.1;
const RESTING_STATES: readonly State[] = ["registered", "params_done", "bench_done", "running"];

const WATCHED_CHANNEL = "watched";
const WATCH_LEASE_MS = 15 * SECOND;
const RENEW_WATCH_AFTER_MS = 5 * SECOND;
/** As many as fit in a notification. */
const WATCHES_AT_ONCE = 500;
const COUNT_LIFE_MS = 10 * SECOND;
/** News can come while a worker's logs are still on their way, after its row was read. It then cancels that one rest. */
const NEWS_LIFE_MS = 5 * SECOND;
const GATHER_MS = 500;

export async function createRests(services: Uses<"config" | "database" | "feed" | "signal">): Promise<Rests> {
  const { db, clock, config, database, feed, signal } = services;
  const resting = new Map<number, { workload: string | null; end(rested: boolean): void }>();
  const perf = { now: () => clock.now().getTime() };
  const idsFor = (ttl: number) => new LRUCache<number, true>({ max: 10_000, ttl, ttlResolution: 0, perf });
  const [news, watched, announced] = [idsFor(NEWS_LIFE_MS), idsFor(WATCH_LEASE_MS), idsFor(RENEW_WATCH_AFTER_MS)];
  let counted: { at: Date; size: Promise<number> } | undefined;
  let gathering: Promise<void> | undefined;

  function tell(id: number) {
    news.set(id, true);
    resting.get(id)?.end(false);
  }

  function hear(event: FleetEvent) {
    if ("instanceId" in event && event.instanceId !== undefined) tell(event.instanceId);
    if (event.type !== "batch" || (event.action !== "submitted" && event.action !== "retried")) return;
    for (const [id, { workload }] of resting) if (workload === event.workload) tell(id);
  }

  function fleetSize(now: Date): Promise<number> {
    if (!counted || Math.abs(msBetween(counted.at, now)) >= COUNT_LIFE_MS) {
      counted = { at: now, size: db.$count(instances, isLive).catch(() => 0) };
    }
    return counted.size;
  }

  feed.subscribe((events) => events.forEach(hear));
  await database.listen(WATCHED_CHANNEL, (ids) => {
    for (const id of ids.split(",").map(Number)) {
      watched.set(id, true);
      tell(id);
    }
  });
  signal.addEventListener("abort", () => [...resting.keys()].forEach(tell));

  return {
    async secondsFor(instance) {
      const { id, state, trial, command, interruption, failure, deadlines, selfStopSeconds } = instance;
      if (!RESTING_STATES.includes(state) || trial || command || interruption || failure) return 0;
      if (watched.has(id) || signal.aborted) return 0;
      const now = clock.now();
      const end = endOf(instance, now);
      const spans = [deadlines.running, selfStopSeconds, end && msBetween(now, end.at) / SECOND];
      const seconds = Math.min(
        REST_SECONDS,
        ...spans.flatMap((span) => (span === null ? [] : SHARE_OF_A_SILENCE * span)),
      );
      return seconds >= SHORTEST_REST_SECONDS && (await fleetSize(now)) > config.restAbove ? Math.floor(seconds) : 0;
    },

    begin({ id, workload }, seconds) {
      resting.get(id)?.end(false);
      const hasNews = news.has(id);
      news.delete(id);
      if (hasNews || signal.aborted) return Promise.resolve(false);
      return new Promise((resolve) => {
        const timer = setTimeout(end, seconds * SECOND, true);
        function end(rested: boolean) {
          clearTimeout(timer);
          resting.delete(id);
          resolve(rested);
        }
        resting.set(id, { workload, end });
      });
    },

    end: (id) => resting.get(id)?.end(false),

    gather() {
      gathering ??= delay(GATHER_MS).then(() => (gathering = undefined));
      return gathering;
    },

    async noteWatched(ids) {
      const due = ids.filter((id) => id > 0 && !announced.has(id)).slice(0, WATCHES_AT_ONCE);
      for (const id of due) announced.set(id, true);
      if (due.length > 0) await notify(db, WATCHED_CHANNEL, due.join());
    },
  };
}
