import { Readable } from "node:stream";
import getRawBody from "raw-body";
import { DAY, HOUR, MINUTE } from "../../lib/clock";

export const QUOTA_SPENT = "ntfy's messages for the day are used up, until 00:00 UTC";

const DAILY_LIMIT_CODE = 42908;
const MAX_REPLY_BYTES = 4_096;

/** ntfy answers 429 for a short burst too. Only the code in the body tells the two apart. */
export async function isDailyLimit({ status, body }: Response): Promise<boolean> {
  if (status !== 429 || !body) return false;
  const stream = Readable.from(body, { objectMode: false });
  try {
    const text = await getRawBody(stream, { limit: MAX_REPLY_BYTES, encoding: "utf8" });
    return JSON.parse(text).code === DAILY_LIMIT_CODE;
  } catch {
    return false;
  } finally {
    stream.destroy();
  }
}

/** ntfy.sh bans a sender that keeps knocking. Hourly is still soon enough to notice a plan that was bought meanwhile. */
export function msUntilQuotaRetry(now: Date): number {
  return Math.min(HOUR, DAY - (now.getTime() % DAY) + MINUTE);
}
