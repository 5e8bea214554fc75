import { setTimeout as delay } from "node:timers/promises";
import { singleFlight } from "../../lib/single-flight";
import type { FleetEvent } from "../../store";
import type { Services } from "../fleet/services";

/** A burst of events would otherwise have a job run without a pause. */
const WAKE_GAP_MS = 100;

/** Recurring work that only the leading replica does. It runs at once, then on its timer, and never overlaps itself. */
export interface Job {
  name: string;
  everyMs: number;
  /** Also run as soon as such an event commits, on whichever replica. */
  wakeOn?(event: FleetEvent): boolean;
  run(services: Services): Promise<void>;
}

export interface FeatureParts {
  jobs?: Job[];

  stop?(): Promise<void> | void;
}

/** A part of the product with work of its own. It is set up once on every replica. */
export type Feature = (services: Services) => FeatureParts | Promise<FeatureParts>;

/** Runs until `services.signal` aborts. */
export function runJobs(services: Services, jobs: Job[]): { idle(): Promise<void> } {
  const { feed, log, signal } = services;
  const timers: NodeJS.Timeout[] = [];
  const subscriptions: (() => void)[] = [];
  signal.addEventListener("abort", () => {
    for (const timer of timers) clearInterval(timer);
    for (const unsubscribe of subscriptions) unsubscribe();
  });
  const flights = jobs.map((job) => {
    const flight = singleFlight(
      async () => (signal.aborted ? undefined : job.run(services)),
      (err) => {
        if (!signal.aborted) log.warn({ err, job: job.name }, "A job failed, and will be repeated");
      },
    );
    if (signal.aborted) return flight;
    timers.push(setInterval(flight.runIfIdle, job.everyMs));
    const waker = singleFlight(
      async () => void (await Promise.all([flight.run(), delay(WAKE_GAP_MS, undefined, { ref: false })])),
      () => {},
    );
    const unsubscribe = feed.subscribe((events) => {
      if (job.wakeOn && events.some(job.wakeOn)) void waker.run();
    });
    subscriptions.push(unsubscribe);
    void flight.run();
    return flight;
  });
  return { idle: async () => void (await Promise.all(flights.map((flight) => flight.idle()))) };
}
