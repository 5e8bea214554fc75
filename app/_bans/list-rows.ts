import { quoted, splitDelimited, Unreadable } from "@/app/_lib/delimited";

/** `cells` is empty if the row opens a quote that is never closed. */
export type Row = { place: string; cells: string[] };

export interface Reading {
  entries: { place: string; text: string; reason?: string }[];
  /** What was left out and why, in words. */
  skipped: string[];
  /** The header that the ids were read under. */
  column?: string;
  /** The columns that might hold the ids, if that is unclear. */
  choices?: [value: string, label: string][];
}

/** Also as the Offers page shows it (m1234), and as a spreadsheet saves it (1234.0). */
export const ID = /^(?:m:?|#)?(\d{1,15})(?:[.,]0{1,2})?$/i;
export const GROUPED = /^[1-9]\d{0,2}([,.'’\u00a0\u202f ]\d{3})+$/;

/** Stands for columns lined up with spaces, as command-line tools print them. */
export const ALIGNED = "\x1f";
export const DELIMITERS = ["\t", ";", "|", ",", ALIGNED];

export const filled = (row: Row) => row.cells.filter(Boolean);

export const oneIdOrTwo = (place: string, text: string) =>
  new Unreadable(`${place}: ${quoted(text)} may be one id or two. Join the digits, or put each id on its own line.`);
export const unclosedQuote = ({ place }: Row) => new Unreadable(`${place} opens a quote that is never closed.`);

export function splitRows(text: string, delimiter: string): (Row & { line: string })[] {
  const source =
    delimiter === ALIGNED
      ? text.replace(/^ +/gm, "").replace(/ {2,}/g, ALIGNED)
      : // People type a space before a quoted cell.
        text.replace(new RegExp(`([${delimiter}]) +"`, "g"), '$1"');
  return splitDelimited(source, delimiter).map(({ line, cells, badQuote }) => {
    const flat = badQuote === "unclosed" ? [] : cells.map((cell) => cell.replaceAll("\n", " "));
    return {
      place: `Line ${line}`,
      cells: flat.map((cell) => cell.trim()),
      line: flat.join(delimiter).replaceAll(ALIGNED, "  ").trim(),
    };
  });
}
