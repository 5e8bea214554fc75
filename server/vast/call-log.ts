import type { Logger } from "pino";
import { type Clock, msBetween, SECOND } from "../lib/clock";
import { isVastError } from "./errors";
import type { Endpoint } from "./pacing";
import type { VastCalls } from "./transport";

const REPEAT_EVERY_MS = 30 * SECOND;

/** Logs when an endpoint starts failing, goes on failing, and answers again. */
export function logFailedCalls(calls: VastCalls, log: Logger, clock: Clock): void {
  const failing = new Map<Endpoint, { failures: number; loggedAt: Date }>();
  calls.on("failure", (endpoint, err) => {
    // These answer the question that was asked.
    if (isVastError(err, "no_such_instance", "offer_gone", "queued")) return;
    const streak = failing.get(endpoint) ?? { failures: 0, loggedAt: new Date(0) };
    failing.set(endpoint, streak);
    streak.failures += 1;
    if (msBetween(streak.loggedAt, clock.now()) < REPEAT_EVERY_MS) return;
    streak.loggedAt = clock.now();
    log.warn({ err, endpoint, failures: streak.failures }, "A call to Vast failed");
  });
  calls.on("call", ({ endpoint, outcome }) => {
    const streak = failing.get(endpoint);
    if (outcome !== "ok" || !streak?.failures) return;
    if (streak.failures > 1) log.info({ endpoint, failures: streak.failures }, "Vast answers again");
    streak.failures = 0;
  });
}
