import type { EventEmitter } from "node:events";
import { z } from "zod";
import { MINUTE, SECOND } from "../lib/clock";
import { messageOf } from "../lib/errors";
import { parseJson, storable } from "../lib/text";
import { TimedOut, withTimeout } from "../lib/timeout";
import { classify, VastError, type VastErrorKind } from "./errors";
import { ENDPOINTS, type Endpoint, type Pacer } from "./pacing";

const LONGEST_BACK_OFF_MS = 5 * MINUTE;

export type VastCalls = EventEmitter<{
  call: [{ endpoint: Endpoint; outcome: "ok" | VastErrorKind; ms: number }];
  failure: [Endpoint, VastError];
}>;

export interface TransportOptions {
  url: string;
  apiKey: string;
  pacer: Pacer;
  redact(text: string): string;
  fetch: typeof fetch;
  calls: VastCalls;
}

export interface VastRequest {
  endpoint: Endpoint;
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  /** Values other than strings are sent as JSON text. */
  query?: Record<string, unknown>;
  body?: object;
  /** Sent in place of the API key. */
  sessionKey?: string | null;
}

const loose = z.unknown().optional();
const envelope = z.looseObject({
  success: loose,
  error: loose,
  msg: loose,
  message: loose,
  detail: loose,
  new_contract: loose,
  retry_after: loose,
});
type Envelope = z.infer<typeof envelope>;

/** Sends one request, once, and returns Vast's JSON object or throws a VastError. The caller has taken its turn. */
export async function send(options: TransportOptions, request: VastRequest, signal?: AbortSignal): Promise<Envelope> {
  const startedAt = performance.now();
  let outcome: "ok" | VastErrorKind = "ok";
  try {
    return await withTimeout(ENDPOINTS[request.endpoint].timeoutMs, signal, (own) => exchange(options, request, own));
  } catch (error) {
    const silence =
      error instanceof TimedOut ? `Vast gave ${error.message}` : `No answer from Vast: ${messageOf(error)}`;
    const failure = error instanceof VastError ? error : new VastError("unclear", silence);
    outcome = failure.kind;
    const redacted = new VastError(failure.kind, storable(options.redact(failure.message), 400), failure.code);
    if (!signal?.aborted) options.calls.emit("failure", request.endpoint, redacted);
    throw redacted;
  } finally {
    options.calls.emit("call", { endpoint: request.endpoint, outcome, ms: performance.now() - startedAt });
  }
}

async function exchange(options: TransportOptions, request: VastRequest, signal: AbortSignal): Promise<Envelope> {
  const url = new URL(options.url + request.path);
  for (const [name, value] of Object.entries(request.query ?? {})) {
    if (value != null) url.searchParams.set(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  const response = await options.fetch(url, {
    method: request.method,
    headers: { authorization: `Bearer ${request.sessionKey ?? options.apiKey}`, "content-type": "application/json" },
    body: request.method === "GET" ? undefined : JSON.stringify(request.body ?? {}),
    // Following a redirect would turn a write into a GET, or drop the key.
    redirect: "manual",
    signal,
  });
  const text = await response.text().catch(() => "");
  const reply = envelope.safeParse(parseJson(text)).data;

  // A contract bills even when Vast calls the create a failure.
  if (reply?.new_contract != null) return reply;
  if (response.ok && reply && reply.success !== false && !reply.error) return reply;

  const said = reply ? [reply.error, reply.msg, reply.message, reply.detail].filter(Boolean).join(": ") : null;
  const kind = classify(response.status, said, text, Boolean(request.sessionKey));
  if (kind === "throttled") {
    const seconds = Number(response.headers.get("retry-after") ?? reply?.retry_after);
    await options.pacer.backOff(request.endpoint, seconds > 0 ? Math.min(seconds * SECOND, LONGEST_BACK_OFF_MS) : null);
  }
  const code = typeof reply?.error === "string" ? reply.error : null;
  throw new VastError(kind, `Vast answered ${response.status}${explain(response.status, said)}`, code);
}

export function parseReply<Reply>(schema: z.ZodType<Reply>, request: VastRequest, reply: unknown): Reply {
  const parsed = schema.safeParse(reply);
  if (parsed.success) return parsed.data;
  throw new VastError("unclear", `Vast's answer to ${request.endpoint} has an unexpected shape`);
}

function explain(status: number, said: string | null): string {
  if (status >= 300 && status < 400) return ", a redirect; check VAST_URL";
  if (said) return `: ${said}`;
  return status === 429 ? ": too many requests" : " with no usable body";
}
