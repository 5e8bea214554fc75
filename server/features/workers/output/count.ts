import type { Instance } from "../../../store/schema";
import type { Meter, Pulse } from "../../../store/shapes/output";

const RISES_THAT_SHOW_A_PACE = 3;
/** One long wait, as for work to arrive, is forgotten over some tens of units. */
const GAP_FADES_TO = 0.95;

/** The units that a reading adds to all that an instance has counted. */
export function unitsAdded({ origin }: Instance, last: Meter | undefined, counter: number): number {
  // What a worker finished before we took it over was not paid for here.
  if (!last) return origin === "deployed" || origin === "enrolled" ? counter : 0;
  if (counter < last.counter) return counter;
  // Straight back up: the low reading was a glitch, and has been counted as a fresh start.
  const wasGlitch = last.fellFrom !== undefined && counter >= last.fellFrom;
  return Math.max(0, counter - last.counter - (wasGlitch ? (last.fellFrom ?? 0) : 0));
}

export function pulseWith(pulse: Pulse | undefined, hasMoved: boolean, now: number): Pulse {
  if (!pulse) return { at: now, rises: 0, gapMs: 0 };
  if (!hasMoved) return pulse;
  return { at: now, rises: pulse.rises + 1, gapMs: Math.max(now - pulse.at, GAP_FADES_TO * pulse.gapMs) };
}

export const usualGapOf = ({ rises, gapMs }: Pulse) => (rises >= RISES_THAT_SHOW_A_PACE ? gapMs : null);
