/** Outside text made fit to store: PostgreSQL takes neither NUL nor half a surrogate pair. */
export function storable(text: string, maxLength = Number.POSITIVE_INFINITY): string {
  return text.replaceAll("\0", "").slice(0, maxLength).toWellFormed();
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Only the last may end without a full stop. */
export function inSentences(...parts: string[]): string {
  return parts.reduce((text, part) => `${text.replace(/\.$/, "")}. ${part}`);
}

export function spanInWords(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Number((seconds / 3600).toFixed(1))} h`;
}

export const timeInWords = (at: Date) => `${at.toISOString().slice(0, 16).replace("T", " at ")} UTC`;

/** Undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function perHour(dph: number): string {
  return `$${dph.toFixed(dph < 10 ? 3 : 2)}/h`;
}

export function dollars(amount: number): string {
  return `$${amount > 0 && amount < 0.1 ? Number(amount.toPrecision(2)) : amount.toFixed(2)}`;
}

/** "instance 4", or "instances 4, 7 and 9". A long list is cut. */
export function instancesInWords(rows: readonly { id: number }[]): string {
  const ids = rows.slice(0, 10).map(({ id }) => String(id));
  if (rows.length > ids.length) ids.push(`${rows.length - ids.length} more`);
  return `${rows.length === 1 ? "instance" : "instances"} ${new Intl.ListFormat("en-GB").format(ids)}`;
}
