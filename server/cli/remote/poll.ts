import { SECOND, systemClock } from "../../lib/clock";
import { spanInWords } from "../../lib/text";
import { endProgress, note } from "../terminal/progress";
import { asFailure, CommandFailure, EXIT, isPassing } from "./failures";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = SECOND;

export interface PollOptions {
  /** Ends the polling, which then gives undefined. */
  signal?: AbortSignal;
  timeoutMs?: number;
}

/** Repeats `look` until it gives something. It outlasts a manager's restart, and says so once. */
export async function poll<Found>(
  look: () => Promise<Found | undefined>,
  { signal, timeoutMs = Number.POSITIVE_INFINITY }: PollOptions = {},
): Promise<Found | undefined> {
  const giveUpAt = Date.now() + timeoutMs;
  let isLost = false;
  try {
    for (let pause = FIRST_PAUSE_MS; !signal?.aborted; pause = Math.min(LONGEST_PAUSE_MS, pause * 1.5)) {
      try {
        const found = await look();
        if (isLost) note("The manager answers again.");
        isLost = false;
        if (found !== undefined) return found;
      } catch (error) {
        if (!isPassing(error)) throw error;
        if (!isLost) note(`${asFailure(error).message}\nTrying again until it answers.`);
        isLost = true;
      }
      if (Date.now() >= giveUpAt)
        throw new CommandFailure(`Gave up waiting after ${spanInWords(timeoutMs)}.`, EXIT.timedOut);
      await systemClock.sleep(pause, signal).catch(() => {});
    }
  } finally {
    endProgress();
  }
}

/** `poll` with no way to break off, so it always gives something. */
export async function until<Found>(look: () => Promise<Found | undefined>, timeoutMs?: number): Promise<Found> {
  return (await poll(look, { timeoutMs })) as Found;
}
