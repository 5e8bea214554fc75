import { DAY } from "./clock";

/** The UTC day of a moment, as YYYY-MM-DD. */
export const dayOf = (moment: Date | number) => new Date(moment).toISOString().slice(0, 10);

export const addDays = (day: string, count: number) => dayOf(Date.parse(day) + count * DAY);

/** Both ends included. */
export function eachDay({ from, to }: { from: string; to: string }): string[] {
  const count = (Date.parse(to) - Date.parse(from)) / DAY + 1;
  return Array.from({ length: count }, (_, index) => addDays(from, index));
}

/** Cuts a span of Unix milliseconds at each UTC midnight. An empty span gives one empty piece. */
export function splitAtMidnight(from: number, to: number): { day: string; from: number; to: number }[] {
  const pieces = [];
  let start = from;
  do {
    const end = Math.min(to, (Math.floor(start / DAY) + 1) * DAY);
    pieces.push({ day: dayOf(start), from: start, to: end });
    start = end;
  } while (start < to);
  return pieces;
}
