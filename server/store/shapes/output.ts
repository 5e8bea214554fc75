export type Mark = [ms: number, units: number];

/** Turns readings of a worker's counter into a rate. Times are Unix milliseconds. */
export interface Meter {
  at: number;
  counter: number;
  /** What the counter read before it fell, for one reading. */
  fellFrom?: number;
  /** The counter has shown fractions, so a short span measures it well. */
  fine: boolean;
  /** The time and the work that have been counted. */
  total: Mark;
  /** Earlier totals, back to the start of the window. */
  marks: Mark[];
}

/** How often the counter rises. */
export interface Pulse {
  /** Its last rise, or the start of the job. */
  at: number;
  rises: number;
  /** The longest recent wait for a rise. */
  gapMs: number;
}

/** Turns readings of the counter into units. */
export interface Tally {
  /** The highest reading since the counter last started afresh. */
  high: number;
  /** What it started afresh from, for one reading. */
  fellFrom?: number;
}

export interface OutputState {
  /** The instance's version. A restart or a stop begins a new measurement. */
  version: number;
  meter: Meter;
  tally?: Tally;
  pulse?: Pulse;
  lowSince?: number;
  /** `rateSuspect` was set for this output, not for the benchmark, so believable output clears it. */
  doubted?: boolean;
}
