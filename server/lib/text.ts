/** Outside text made fit to store: PostgreSQL takes neither NUL nor half a surrogate pair. */
export function storable(text: string, maxLength = Number.POSITIVE_INFINITY): string {
  return Buffer.from(text.replaceAll("\0", "").slice(0, maxLength)).toString();
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function spanInWords(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Number((seconds / 3600).toFixed(1))} h`;
}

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
