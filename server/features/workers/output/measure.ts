import { isSuspectRate } from "../../../core/market/host-results";
import { HOUR, MINUTE } from "../../../lib/clock";
import type { Store } from "../../../store";
import type { Measurement } from "../../../store/instances";
import type { Instance } from "../../../store/schema";
import type { OutputState } from "../../../store/shapes/output";
import { addReading, rateOf, windowFor } from "./meter";

/** Shares of the benchmark. The gap between them keeps a wobbling rate from flapping. */
const DEGRADED_BELOW = 0.7;
const RECOVERED_FROM = 0.85;
const SUSTAINED_MS = 10 * MINUTE;
const MOST_TIMES_BENCHMARK = 3;
/** A rate is forgotten when the heartbeats have carried no counter for this long. */
const FORGOTTEN_AFTER_MS = HOUR;

/** The columns that a heartbeat's `completed` changes. */
export async function measure(store: Store, instance: Instance, completed: number | undefined): Promise<Measurement> {
  const { output: before, benchRate, version } = instance;
  if (instance.state !== "running") return {};
  const now = store.clock.now().getTime();
  if (completed === undefined) {
    return before && now - before.meter.at > FORGOTTEN_AFTER_MS ? { measuredRate: null, degraded: false } : {};
  }

  const current = before?.version === version ? before : undefined;
  const windowMs = windowFor(benchRate);
  const meter = addReading(current?.meter, now, completed, windowMs);
  const output: OutputState = { version, meter, doubted: before?.doubted };
  const rate = rateOf(meter, windowMs);
  if (rate === null) return { output };

  const benchIsSuspect = instance.rateSuspect && !output.doubted;
  const benchmark = benchIsSuspect ? null : benchRate;
  if (benchmark ? rate > MOST_TIMES_BENCHMARK * benchmark : await isSuspectRate(store.db, instance, rate)) {
    return { output: { ...output, doubted: !benchIsSuspect }, measuredRate: null, rateSuspect: true };
  }

  const share = benchRate ? rate / benchRate : 1;
  const lowSince = share < DEGRADED_BELOW ? (current?.lowSince ?? now) : undefined;
  const isSustained = lowSince !== undefined && now - lowSince >= SUSTAINED_MS;
  return {
    output: { version, meter, lowSince },
    measuredRate: Number(rate.toPrecision(4)),
    rateSuspect: benchIsSuspect,
    degraded: instance.degraded ? share < RECOVERED_FROM : isSustained,
  };
}
