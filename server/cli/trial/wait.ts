import { type Clock, SECOND } from "../../lib/clock";
import { spanInWords } from "../../lib/text";
import { isVastError } from "../../vast/errors";

export const POLL_MS = 3 * SECOND;

/** What `look` returns while it waits: how things stand, for the message should the time run out. */
export class NotYet {
  constructor(readonly seen: string) {}
}

/** Looks until there is a result. One failed call is routine at Vast, and a login may yet be given elsewhere. */
export async function waitFor<Result>(
  { clock, signal }: { clock: Clock; signal?: AbortSignal },
  withinMs: number,
  look: () => Promise<Result | NotYet>,
): Promise<Result> {
  const endsAt = clock.now().getTime() + withinMs;
  for (;;) {
    signal?.throwIfAborted();
    const result = await look().catch((error) => {
      if (isVastError(error, "unclear", "throttled", "two_factor")) return new NotYet(error.message);
      throw error;
    });
    if (!(result instanceof NotYet)) return result;
    if (clock.now().getTime() >= endsAt) throw new Error(`Not within ${spanInWords(withinMs)}. ${result.seen}`);
    await clock.sleep(POLL_MS, signal);
  }
}
