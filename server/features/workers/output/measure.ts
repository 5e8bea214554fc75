import { isSuspectRate } from "../../../core/market/host-results";
import { HOUR, MINUTE } from "../../../lib/clock";
import type { Store } from "../../../store";
import type { Measurement } from "../../../store/instances";
import type { Instance } from "../../../store/schema";
import type { OutputState } from "../../../store/shapes/output";
import { firstPulse, pulseAfterRise, tallyWith, usualGapOf } from "./count";
import { addReading, rateOf, windowFor } from "./meter";

/** Shares of the benchmark. The gap between them keeps a wobbling rate from flapping. */
const DEGRADED_BELOW = 0.7;
const RECOVERED_FROM = 0.85;
const SUSTAINED_MS = 10 * MINUTE;
const MOST_TIMES_BENCHMARK = 3;
/** A rate is forgotten when the heartbeats have carried no counter for this long. */
const FORGOTTEN_AFTER_MS = HOUR;

/** The columns that a heartbeat's `completed` changes. A worker that sends none is measured by its tasks. */
export async function measure(store: Store, instance: Instance, completed: number | undefined): Promise<Measurement> {
  if (completed !== undefined || instance.lastTaskAt === null) return measureCounter(store, instance, completed);
  // Tasks differ in length, so neither a long one nor a benchmark shows that the worker has slowed. Each has its timeout.
  const measured = await measureCounter(store, { ...instance, benchRate: null }, instance.tasksSucceeded);
  return { ...measured, usualGapMs: null };
}

async function measureCounter(store: Store, instance: Instance, completed: number | undefined): Promise<Measurement> {
  const { state, output: before, version } = instance;
  if (state !== "running" && state !== "draining") return {};
  const now = store.clock.now();
  if (completed === undefined) {
    const isForgotten = before && now.getTime() - before.meter.at > FORGOTTEN_AFTER_MS;
    return { usualGapMs: null, ...(isForgotten && { measuredRate: null, degraded: false }) };
  }

  const current = before?.version === version ? before : undefined;
  const meter = addReading(current?.meter, now.getTime(), completed, windowFor(instance.benchRate));
  const { tally, added } = tallyWith(instance, completed);
  const hasMoved = completed !== (before?.meter.counter ?? 0);
  // A drain leaves the job as it was.
  const lastPulse = (state === "draining" ? before : current)?.pulse ?? firstPulse(instance);
  const pulse = hasMoved ? pulseAfterRise(lastPulse, now.getTime()) : lastPulse;
  const output: OutputState = { version, meter, tally, pulse, doubted: before?.doubted };
  return {
    output,
    counted: (instance.counted ?? 0) + added,
    finishedAt: hasMoved ? now : undefined,
    usualGapMs: usualGapOf(pulse),
    ...(state === "running" && (await judgeRate(store, instance, output, current?.lowSince))),
  };
}

async function judgeRate(
  store: Store,
  instance: Instance,
  output: OutputState,
  wasLowSince?: number,
): Promise<Measurement> {
  const { benchRate } = instance;
  const now = output.meter.at;
  const rate = rateOf(output.meter, windowFor(benchRate));
  if (rate === null) return {};

  const benchIsSuspect = instance.rateSuspect && !output.doubted;
  const benchmark = benchIsSuspect ? null : benchRate;
  if (benchmark ? rate > MOST_TIMES_BENCHMARK * benchmark : await isSuspectRate(store.db, instance, rate)) {
    return { output: { ...output, doubted: !benchIsSuspect }, measuredRate: null, rateSuspect: true };
  }

  const share = benchRate ? rate / benchRate : 1;
  const lowSince = share < DEGRADED_BELOW ? (wasLowSince ?? now) : undefined;
  const isSustained = lowSince !== undefined && now - lowSince >= SUSTAINED_MS;
  return {
    output: { ...output, doubted: undefined, lowSince },
    measuredRate: Number(rate.toPrecision(4)),
    rateSuspect: benchIsSuspect,
    degraded: instance.degraded ? share < RECOVERED_FROM : isSustained,
  };
}
