import type { Instance } from "../../../store/schema";
import type { Pulse, Tally } from "../../../store/shapes/output";

const RISES_THAT_SHOW_A_PACE = 3;
/** A long wait counts for half after this many times its own length. Units that finish in batches do not hurry that. */
const HALF_LIFE_IN_GAPS = 10;

/** The tally after a reading, and the units that this adds to all that the instance has counted. */
export function tallyWith({ origin, output }: Instance, counter: number): { tally: Tally; added: number } {
  if (!output) {
    // What a worker finished before we took it over was not paid for here.
    return { tally: { high: counter }, added: origin === "deployed" || origin === "enrolled" ? counter : 0 };
  }
  const { high, fellFrom }: Tally = output.tally ?? { high: output.meter.counter };
  if (counter < high / 2) return { tally: { high: counter, fellFrom: high }, added: counter };
  // Parallel writers can make it dip.
  if (counter <= high) return { tally: { high }, added: 0 };
  // Straight back up: the low reading was a glitch, and has been counted as a fresh start.
  const overcounted = fellFrom !== undefined && counter >= fellFrom ? fellFrom : 0;
  return { tally: { high: counter }, added: Math.max(0, counter - high - overcounted) };
}

/** The wait for the first unit is a gap too. */
export const firstPulse = ({ stateSince }: Instance): Pulse => ({ at: stateSince.getTime(), rises: 0, gapMs: 0 });

export function pulseAfterRise({ at, rises, gapMs }: Pulse, now: number): Pulse {
  const faded = gapMs && gapMs * 0.5 ** ((now - at) / (HALF_LIFE_IN_GAPS * gapMs));
  return { at: now, rises: rises + 1, gapMs: Math.max(now - at, faded) };
}

export const usualGapOf = ({ rises, gapMs }: Pulse) => (rises >= RISES_THAT_SHOW_A_PACE ? gapMs : null);
