import { z } from "zod";
import { DAY, HOUR, later, MINUTE } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { timeInWords } from "../../lib/text";

const UNITS: Record<string, number> = { m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const SPAN = /^(\d{1,4}(?:\.\d{1,3})?) ?(m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)$/i;
const FORMAT = "must be a date such as 2027-03-31, a time such as 2027-03-31T18:00:00Z, or a span such as 12h or 30d";
const isoTime = z.iso.datetime({ offset: true });

/** A date means its start, and a time with no zone is in UTC. */
function momentOf(text: string): Date | undefined {
  const parts = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:[\d.]+)?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d))?$/i.exec(text);
  if (!parts) return undefined;
  const [, day, time = "00:00", seconds = ":00", zoneHours = "+00", zoneMinutes = "00"] = parts;
  const whole = isoTime.safeParse(`${day}T${time}${seconds}${zoneHours}:${zoneMinutes}`).data;
  return whole === undefined ? undefined : new Date(whole);
}

/** When a new token ends, as a person writes it. */
export const expiryText = z.string(FORMAT).trim().max(64).describe(`It ${FORMAT}`);

export function parseExpiry(text: string, now: Date): Date {
  const [, amount, unit = ""] = SPAN.exec(text) ?? [];
  const unitMs = UNITS[unit.charAt(0).toLowerCase()];
  const end = unitMs ? later(now, Number(amount) * unitMs) : momentOf(text);
  if (!end) throw new Refusal("BAD_REQUEST", `expiresAt: ${FORMAT}`);
  if (end <= now) throw new Refusal("BAD_REQUEST", `expiresAt: must be in the future, and ${timeInWords(end)} is not`);
  return end;
}

type Ending = { expiresAt: Date | null };

export const hasExpired = ({ expiresAt }: Ending, now: Date) => expiresAt !== null && expiresAt <= now;

export class TokenExpired extends Refusal {}

export function requireUnexpired(token: Ending, now: Date): void {
  if (!hasExpired(token, now)) return;
  const message = `This token expired at ${token.expiresAt?.toISOString()}. Ask an operator for a new one.`;
  throw new TokenExpired("UNAUTHORIZED", message);
}
