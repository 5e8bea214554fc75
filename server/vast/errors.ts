export type VastErrorKind =
  | "auth"
  /** Vast wants a two-factor login, or another one, and did nothing. */
  | "two_factor"
  /** The key is not that of the fleet's account, so nothing was sent. */
  | "wrong_account"
  | "throttled"
  /** The day's search rows are spent. */
  | "search_quota"
  | "no_such_instance"
  | "offer_gone"
  | "no_credit"
  /** No offer can be rented, for a reason of the account's. */
  | "account_refused"
  /** A start that Vast will carry out whenever the GPUs come free. */
  | "queued"
  /** Vast said no, and did nothing. */
  | "refused"
  /** No usable answer. A write may or may not have happened. */
  | "unclear";

export class VastError extends Error {
  constructor(
    readonly kind: VastErrorKind,
    message: string,
    /** Vast's own name for the error, if it gave one. */
    readonly code: string | null = null,
  ) {
    super(message);
  }
}

export function isVastError(error: unknown, ...kinds: VastErrorKind[]): error is VastError {
  return error instanceof VastError && (kinds.length === 0 || kinds.includes(error.kind));
}

/** `said` is the reply's error code and message together, or null if the body was not one of Vast's JSON errors. */
export function classify(status: number, said: string | null, body: string, withSessionKey = false): VastErrorKind {
  // The code is all that is known of this reply's shape.
  if (body.includes("search_quota_exceeded")) return "search_quota";
  // Its status is not known, and may be that of a throttle or of a wrong key.
  if (status < 500 && body.includes("spend_rate_limit")) return "account_refused";
  if (status === 429) return "throttled";
  if (status >= 500 || status === 408) return "unclear";
  if (/GPU conflict/i.test(said ?? "")) return "offer_gone";
  // A lapse or a wrong key is often a 404, so these come before any reading of "not found".
  if (/two.factor authentication|session expired/i.test(said ?? "")) return "two_factor";
  if (/invalid user key/i.test(said ?? "")) return withSessionKey ? "two_factor" : "auth";
  if (status === 401 || status === 403 || said?.includes("auth_error")) return "auth";
  // A bare `success: false` has been seen from a create that did rent.
  if (!said) return status < 300 ? "unclear" : "refused";
  if (said.includes("no_such_ask")) return "offer_gone";
  if (/\b(no_such_instance|not_found)\b/.test(said)) return "no_such_instance";
  if (/insufficient_credit|missing_billing/.test(said)) return "no_credit";
  if (said.includes("resources_unavailable")) return "queued";
  return "refused";
}
