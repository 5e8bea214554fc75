import type { Uses } from "../../core/fleet/services";
import { SECOND } from "../../lib/clock";
import { TimedOut, withTimeout } from "../../lib/timeout";
import type { AlertChannel } from "../../store/schema";
import type { Alert } from "./alert";
import { FORMATS } from "./formats";
import { isDailyLimit, QUOTA_SPENT } from "./ntfy-refusal";

const TIMEOUT_MS = 10 * SECOND;

export interface SendFailure {
  /** Our own words. A reply's body and a network error's text can hold anything, the URL included. */
  error: string;
  retryAfterMs?: number;
  quotaSpent?: boolean;
}

/** Posts one message, once. Returns null if the channel took it. */
export async function sendAlerts(
  services: Uses<"config" | "signal">,
  channel: AlertChannel,
  alerts: Alert[],
): Promise<SendFailure | null> {
  const { config, clock, signal } = services;
  const message = FORMATS[channel.kind](alerts, { secret: channel.secret, demo: config.demo, now: clock.now() });
  try {
    const { response, quotaSpent } = await withTimeout(TIMEOUT_MS, signal, async (own) => {
      const response = await fetch(channel.url, { ...message, method: "POST", redirect: "manual", signal: own });
      return { response, quotaSpent: channel.kind === "ntfy" && (await isDailyLimit(response)) };
    });
    response.body?.cancel().catch(() => {});
    if (response.ok) return null;
    if (quotaSpent) return { error: QUOTA_SPENT, quotaSpent };
    return {
      error: `It answered ${response.status}${explain(response.status)}`,
      retryAfterMs: Number(response.headers.get("retry-after")) * SECOND || undefined,
    };
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof TimedOut) return { error: `It did not answer within ${TIMEOUT_MS / SECOND} s` };
    const code = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code;
    return { error: `It cannot be reached${code ? ` (${code})` : ""}` };
  }
}

function explain(status: number): string {
  if (status < 400) return ", a redirect, which is not followed; use the final URL";
  if (status === 401 || status === 403) return "; check the URL and the secret";
  if (status === 404 || status === 410) return "; check the URL";
  return status === 429 ? ": too many messages" : "";
}
