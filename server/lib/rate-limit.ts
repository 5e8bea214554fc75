import { RateLimiterMemory } from "rate-limiter-flexible";
import { Refusal } from "./errors";

export interface RateLimit {
  /** Counts `amount`, or one, and throws a Refusal that states the limit if that is too many. */
  spend(key: string | number, amount?: number): Promise<void>;
  /** Throws the same Refusal if nothing is left, without counting. */
  check(key: string | number): Promise<void>;
}

/** Counted in this process's memory, so each replica allows this much. */
export function rateLimit(what: string, points: number, seconds: number): RateLimit {
  const limiter = new RateLimiterMemory({ points, duration: seconds });
  const refuse = (): never => {
    throw new Refusal("TOO_MANY_REQUESTS", `Too many ${what}: the limit is ${points} in ${seconds} s`);
  };
  return {
    spend: (key, amount) => limiter.consume(key, amount).then(() => {}, refuse),
    async check(key) {
      if ((await limiter.get(key))?.remainingPoints === 0) refuse();
    },
  };
}
