import { distance } from "fastest-levenshtein";

const plain = (name: string) => name.toLowerCase().replace(/[\s_-]/g, "");
const letters = (name: string) => [...name].sort().join("");

/** Null if they are too far apart. Short names get no slack, since `id` is no slip for `bid`. */
function slips(given: string, known: string): number | null {
  if (Math.abs(given.length - known.length) > 2) return null;
  const edits = distance(given, known);
  // Two letters in the wrong order are one slip.
  const count = edits === 2 && letters(given) === letters(known) ? 1 : edits;
  const length = Math.max(given.length, known.length);
  return count <= (length >= 7 ? 2 : length >= 4 ? 1 : 0) ? count : null;
}

/** The known name that `given` is a misspelling of, in any case and with any separators. */
export function nearMiss(given: string, known: readonly string[]): string | undefined {
  const typed = plain(given);
  return known
    .flatMap((name) => {
      const count = slips(typed, plain(name));
      return count === null ? [] : [{ name, count }];
    })
    .sort((a, b) => a.count - b.count)[0]?.name;
}
