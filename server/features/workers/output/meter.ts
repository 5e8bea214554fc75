import { HOUR, MINUTE, SECOND } from "../../../lib/clock";
import type { Mark, Meter } from "../../../store/shapes/output";

/** One unit more or less in the window then moves the rate by about 5%. */
const UNITS_IN_WINDOW = 20;
const WINDOW_MS = { least: 10 * MINUTE, unknown: 30 * MINUTE, most: HOUR };
const MARKS_IN_WINDOW = 10;
const FEWEST_WHOLE_UNITS = 10;
const SHORTEST_SPAN_MS = 30 * SECOND;

export function windowFor(expectedRate: number | null): number {
  if (!expectedRate) return WINDOW_MS.unknown;
  return Math.min(WINDOW_MS.most, Math.max(WINDOW_MS.least, (UNITS_IN_WINDOW / expectedRate) * HOUR));
}

export function addReading(meter: Meter | undefined, at: number, counter: number, windowMs: number): Meter {
  const fine = Boolean(meter?.fine) || !Number.isInteger(counter);
  if (!meter) return { at, counter, fine, total: [0, 0], marks: [[0, 0]] };
  const { total, marks, fellFrom } = meter;
  // What was done across a restart of the counter is unknown, so neither that work nor that time counts.
  if (counter < meter.counter) return { at, counter, fine, total, marks, fellFrom: meter.counter };
  // Straight back up: the low reading was a glitch, or arrived late.
  if (fellFrom !== undefined && counter >= fellFrom) return { at, counter, fine, total, marks };

  const now: Mark = [total[0] + Math.max(0, at - meter.at), total[1] + counter - meter.counter];
  const start = marks.findLastIndex(([ms]) => ms <= now[0] - windowMs);
  const kept = marks.slice(Math.max(0, start));
  const isMarkDue = now[0] - (kept.at(-1)?.[0] ?? 0) >= windowMs / MARKS_IN_WINDOW;
  return { at, counter, fine, total: now, marks: isMarkDue ? [...kept, now] : kept };
}

/** Units an hour, or null while too little has been seen to tell. */
export function rateOf({ total, marks, fine }: Meter, windowMs: number): number | null {
  const [startMs, startUnits] = marks[0] ?? total;
  const [span, units] = [total[0] - startMs, total[1] - startUnits];
  const isTelling = span >= windowMs || (span >= SHORTEST_SPAN_MS && (fine || units >= FEWEST_WHOLE_UNITS));
  return isTelling ? (units / span) * HOUR : null;
}
