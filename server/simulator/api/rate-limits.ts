import { SECOND } from "../../lib/clock";
import type { Operation } from "../model/faults";
import { ERROR_REPLIES, type Reply, throttledWithHeaders } from "../model/replies";

interface Limit {
  calls: number;
  seconds: number;
  penaltySeconds?: number;
}

const LIMITS: Partial<Record<Operation, Limit>> = {
  list: { calls: 1, seconds: 1 },
  show: { calls: 1, seconds: 2 },
  search: { calls: 10, seconds: 60 },
  create: { calls: 1, seconds: 4.5, penaltySeconds: 12 },
  destroy: { calls: 1, seconds: 3 },
  setState: { calls: 1, seconds: 1 },
  reboot: { calls: 1, seconds: 1 },
  charges: { calls: 1, seconds: 1 },
};

/** Vast's thresholds, per key and endpoint. Refusals take each of the known 429 forms in turn. */
export class RateLimits {
  private readonly buckets = new Map<string, { accepted: number[]; lockedUntil: number }>();
  private refusals = 0;

  refuse(key: string, operation: Operation, now: number): Reply | undefined {
    const endpoint = operation === "label" ? "setState" : operation;
    const limit = LIMITS[endpoint];
    if (!limit) return undefined;
    const name = `${endpoint} ${key}`;
    const bucket = this.buckets.get(name) ?? { accepted: [], lockedUntil: 0 };
    this.buckets.set(name, bucket);

    const oldest = bucket.accepted.at(-limit.calls) ?? -Infinity;
    const freeAt = oldest + limit.seconds * SECOND;
    if (now >= Math.max(freeAt, bucket.lockedUntil)) {
      bucket.accepted = [...bucket.accepted, now].slice(-limit.calls);
      return undefined;
    }
    if (now >= bucket.lockedUntil) bucket.lockedUntil = now + (limit.penaltySeconds ?? 0) * SECOND;
    const retryAt = Math.max(freeAt, bucket.lockedUntil);
    const forms = [
      ERROR_REPLIES.throttledText,
      { status: 429, body: `${ERROR_REPLIES.throttledText.body} endpoint threshold=${limit.seconds / limit.calls}` },
      ERROR_REPLIES.throttledDetail,
      ERROR_REPLIES.throttledJson,
      throttledWithHeaders(Math.ceil((retryAt - now) / SECOND), Math.ceil(retryAt / SECOND)),
    ];
    return forms[this.refusals++ % forms.length];
  }
}
