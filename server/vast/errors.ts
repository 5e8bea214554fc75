export type VastErrorKind =
  | "auth"
  | "throttled"
  | "no_such_instance"
  | "offer_gone"
  | "no_credit"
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
  ) {
    super(message);
  }
}

export function isVastError(error: unknown, ...kinds: VastErrorKind[]): error is VastError {
  return error instanceof VastError && (kinds.length === 0 || kinds.includes(error.kind));
}

/** `said` is the reply's error code and message together, or null if the body was not one of Vast's JSON errors. */
export function classify(status: number, said: string | null): VastErrorKind {
  if (status === 429) return "throttled";
  if (status >= 500 || status === 408) return "unclear";
  // A wrong key is often a 404, so this comes before any reading of "not found".
  if (status === 401 || status === 403 || /auth_error|invalid user key|session expired/i.test(said ?? ""))
    return "auth";
  if (said === null) return status < 300 ? "unclear" : "refused";
  if (said.includes("no_such_ask")) return "offer_gone";
  if (/\b(no_such_instance|not_found)\b/.test(said)) return "no_such_instance";
  if (/insufficient_credit|missing_billing/.test(said)) return "no_credit";
  if (said.includes("resources_unavailable")) return "queued";
  return "refused";
}
