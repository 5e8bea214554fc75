import Papa from "papaparse";

/** Input that cannot be read safely. Its message names the place and the fix. */
export class Unreadable extends Error {}

export const quoted = (text: string) => `“${text.length > 60 ? `${text.slice(0, 60)}…` : text}”`;

/** With no byte-order mark, and one kind of line end. */
export const plainLines = (text: string) => text.replaceAll("\ufeff", "").replace(/\r\n?/g, "\n");

export interface DelimitedRow {
  /** Where it starts, from 1. A quoted cell may span lines. */
  line: number;
  cells: string[];
  /** `stray`: text follows a cell's closing quote. */
  badQuote?: "unclosed" | "stray";
}

/** Takes `plainLines`. Every cell stays text. */
export function splitDelimited(text: string, delimiter: string): DelimitedRow[] {
  const { data, errors } = Papa.parse<string[]>(text, { delimiter, newline: "\n" });
  const badQuotes = new Map(
    errors.map(({ row, code }) => [row, code === "MissingQuotes" ? "unclosed" : "stray"] as const),
  );
  let next = 1;
  return data.map((cells, index) => {
    const line = next;
    next += cells.join("").split("\n").length;
    return { line, cells, badQuote: badQuotes.get(index) };
  });
}
