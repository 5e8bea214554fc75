/** A string body is sent as it is; anything else as JSON. */
export interface Reply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

export function ok(body: object = { success: true }): Reply {
  return { status: 200, body };
}

export function refusal(status: number, error: string, msg: string, more: object = {}): Reply {
  return { status, body: { success: false, error, msg, ...more } };
}

function page(status: number, title: string): Reply {
  const body = `<html><head><title>${status} ${title}</title></head><body><h1>${status} ${title}</h1></body></html>`;
  return { status, body, headers: { "content-type": "text/html" } };
}

export function offerGone(id: number, status = 400): Reply {
  const msg = `error 404/3603: no_such_ask  Instance type by id ${id} is not available.`;
  return refusal(status, "invalid_args", msg, { ask_id: id });
}

export function throttledWithHeaders(retryAfter: number, resetAt: number): Reply {
  return {
    status: 429,
    body: { error: "HTTPTooManyRequests", msg: TOO_FREQUENT, retry_after: retryAfter, limit: 5, remaining: 0 },
    headers: {
      "retry-after": String(retryAfter),
      "x-ratelimit-limit": "5",
      "x-ratelimit-remaining": "0",
      "x-ratelimit-reset": String(resetAt),
    },
  };
}

const TOO_FREQUENT = "API requests too frequent";

/** Every known shape of a bad answer from Vast. */
export const ERROR_REPLIES = {
  ordinary: refusal(400, "invalid_args", "Invalid arguments"),
  messageOnly: { status: 400, body: { message: "Invalid arguments" } },
  refusedWith200: { status: 200, body: { success: false, msg: "Request could not be completed" } },
  emptyBody: { status: 200, body: "" },
  wrongKey404: refusal(404, "auth_error", "Invalid user key"),
  wrongKey401: refusal(401, "auth_error", "Invalid user key"),
  sessionExpired: { status: 404, body: { success: false, msg: "Session expired. Please log in again." } },
  sessionExpired401: refusal(401, "auth_error", "Session expired. Please log in again."),
  twoFactorNeeded: refusal(
    401,
    "auth_error",
    "This action requires you to have logged in with Two Factor Authentication.",
  ),
  wrongCode: refusal(400, "2fa_login_failed", "Two Factor Authentication failed"),
  loginLocked: refusal(429, "tfa_locked", "Too many failed attempts"),
  noAuth: refusal(403, "auth_error", "This action requires login."),
  missingScope401: refusal(401, "auth_error", "This key lacks the required permission"),
  missingScope403: refusal(403, "auth_error", "This key lacks the required permission"),
  throttledText: { status: 429, body: TOO_FREQUENT },
  throttledThreshold: { status: 429, body: `${TOO_FREQUENT} endpoint threshold=4.5` },
  throttledDetail: { status: 429, body: { detail: TOO_FREQUENT } },
  throttledJson: refusal(429, "rate_limit_exceeded", TOO_FREQUENT),
  throttledRetryAfter: throttledWithHeaders(10, 1_790_000_010),
  wrongMethod: page(404, "Not Found"),
  badGateway: page(502, "Bad Gateway"),
  unavailable: page(503, "Service Unavailable"),
  gatewayTimeout: page(504, "Gateway Time-out"),
  missingSlash: { ...page(301, "Moved Permanently"), headers: { location: "/api/v1/instances/" } },
  oldOrigin: { ...page(308, "Permanent Redirect"), headers: { location: "/" } },
  deprecatedList: refusal(410, "deprecated_endpoint", "This endpoint is deprecated. Use /api/v1/instances/ instead."),
  invalidToken: refusal(400, "invalid_token", "Invalid pagination token"),

  offerGone400: offerGone(123, 400),
  offerGone404: offerGone(123, 404),
  offerTaken: refusal(410, "no_such_ask", "error 410/3907: no_such_ask  Instance type is no longer available."),
  tooLong: refusal(
    400,
    "invalid_args",
    "error 400/3471: Invalid args: len(image) > 1024, or len(args) > 16384, or len(label) > 256",
  ),
  insufficientCredit: refusal(400, "insufficient_credit", "Your account lacks credit; see the billing page."),
  spendRateLimit: refusal(400, "spend_rate_limit", "This rental would pass your account's spending limit."),
  gpuConflict: refusal(400, "invalid_args", "GPU conflict: the requested GPUs are in use by another contract"),
  bareRefusal: { status: 200, body: { success: false } },
  quotaJson: refusal(429, "search_quota_exceeded", "Daily search quota exceeded"),
  quotaText: { status: 429, body: "search_quota_exceeded", headers: { "retry-after": "3600" } },
  quotaNested: { status: 429, body: { detail: { code: "search_quota_exceeded" } } },
  noPendingPriceIncrease: { status: 404, body: { success: false, error: "no_pending_price_increase" } },
  invalidPrice: refusal(400, "invalid_price", "The price must be between 0.001 and 128"),
  noSshKeyForVm: refusal(400, "no_ssh_key_for_vm", "A VM needs an SSH key on the account"),
  hostAccount: refusal(403, "not_authorized", "A host account can rent only its own machines"),

  noSuchInstance: refusal(404, "no_such_instance", "Instance not found"),
  notFound: refusal(404, "not_found", "Instance not found"),
  badId: refusal(400, "invalid_args", "Invalid instance id"),
  missingBilling: refusal(400, "missing_billing", "Add credit before starting an instance"),
  startQueued: refusal(
    200,
    "resources_unavailable",
    "Required resources are currently unavailable, state change queued.",
  ),
  sshKeyAttached: { status: 200, body: { success: false, msg: "SSH key already associated with instance." } },
  labelTooLong: refusal(400, "label_too_long", "A label may have at most 1024 characters"),
  logsInvalidId: refusal(404, "invalid_id", "Invalid instance id"),
  logsNotAuthorized: refusal(403, "not_authorized", "Not authorized to read this instance's logs"),
  logsWithoutUrl: { status: 200, body: { success: true, msg: "Logs requested" } },
} satisfies Record<string, Reply>;
