import { type Clock, SECOND } from "../lib/clock";

interface Limits {
  /** Vast's threshold plus a margin for jitter. */
  gapMs: number;
  /** Calls that may go out together after a quiet spell. */
  burst?: number;
  timeoutMs: number;
  /** The wait after a 429 that names none. */
  penaltyMs?: number;
}

export const ENDPOINTS = {
  list: { gapMs: 1_050, timeoutMs: 20 * SECOND },
  show: { gapMs: 2_100, timeoutMs: 10 * SECOND },
  // Four at once, which is a narrowed search, and then one every 10 s stays within ten in any minute.
  search: { gapMs: 10_100, burst: 4, timeoutMs: 30 * SECOND, penaltyMs: 10 * SECOND },
  create: { gapMs: 4_800, timeoutMs: 30 * SECOND, penaltyMs: 12_500 },
  // Short, so that a hanging call does not space out the retries.
  destroy: { gapMs: 3_150, timeoutMs: 8 * SECOND },
  setState: { gapMs: 1_050, timeoutMs: 15 * SECOND },
  reboot: { gapMs: 1_050, timeoutMs: 15 * SECOND },
  logs: { gapMs: 1_050, timeoutMs: 10 * SECOND },
  user: { gapMs: 1_050, timeoutMs: 10 * SECOND },
  priceIncreases: { gapMs: 1_050, timeoutMs: 10 * SECOND },
  sshKey: { gapMs: 1_050, timeoutMs: 10 * SECOND },
  // The session spaces its own tries, and takes no turns.
  login: { gapMs: 0, timeoutMs: 10 * SECOND },
  charges: { gapMs: 1_050, timeoutMs: 30 * SECOND },
} satisfies Record<string, Limits>;
export type Endpoint = keyof typeof ENDPOINTS;

/** A 429 this soon after the last doubles the wait, since an account's limits can be tighter than the documented ones. */
const STREAK_MS = 30 * SECOND;
const LONGEST_DOUBLED_WAIT_MS = 8 * SECOND;

export interface Pacer {
  /** Waits for this caller's turn at the endpoint. */
  takeTurn(endpoint: Endpoint, signal?: AbortSignal): Promise<void>;
  backOff(endpoint: Endpoint, retryAfterMs: number | null): Promise<void>;
}

function limitsOf(endpoint: Endpoint, pacing: boolean) {
  const { gapMs, burst = 1, penaltyMs = gapMs }: Limits = ENDPOINTS[endpoint];
  return pacing ? { gapMs, headStartMs: (burst - 1) * gapMs, penaltyMs } : { gapMs: 0, headStartMs: 0, penaltyMs: 500 };
}

/** When each endpoint may next be called, in Unix milliseconds. */
export interface Turns {
  /** Moves the endpoint's next turn to `notBefore` if it is earlier, then `gapMs` further. Returns the turn passed. */
  book(endpoint: Endpoint, notBefore: number, gapMs: number): Promise<number>;
}

/** For a process that shares its turns with no other. */
export function ownTurns(): Turns {
  const nextAt = new Map<Endpoint, number>();
  return {
    async book(endpoint, notBefore, gapMs) {
      const turnAt = Math.max(nextAt.get(endpoint) ?? 0, notBefore);
      nextAt.set(endpoint, turnAt + gapMs);
      return turnAt;
    },
  };
}

export function createPacer({ book }: Turns, clock: Clock, pacing: boolean): Pacer {
  const lastPenalties = new Map<Endpoint, { at: number; ms: number }>();

  function nextPenaltyMs(endpoint: Endpoint): number {
    const { penaltyMs } = limitsOf(endpoint, pacing);
    const at = clock.now().getTime();
    const last = lastPenalties.get(endpoint);
    const doubledMs = pacing && last && at - last.at < STREAK_MS ? Math.min(2 * last.ms, LONGEST_DOUBLED_WAIT_MS) : 0;
    const ms = Math.max(penaltyMs, doubledMs);
    lastPenalties.set(endpoint, { at, ms });
    return ms;
  }

  return {
    async takeTurn(endpoint, signal) {
      const { gapMs, headStartMs } = limitsOf(endpoint, pacing);
      const turnAt = await book(endpoint, clock.now().getTime(), gapMs);
      const waitMs = turnAt - headStartMs - clock.now().getTime();
      if (waitMs > 0) await clock.sleep(waitMs, signal);
    },
    async backOff(endpoint, retryAfterMs) {
      const waitMs = Math.ceil(retryAfterMs ?? nextPenaltyMs(endpoint));
      await book(endpoint, clock.now().getTime() + waitMs + limitsOf(endpoint, pacing).headStartMs, 0);
    },
  };
}
