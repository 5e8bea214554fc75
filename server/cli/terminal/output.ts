import { stripVTControlCharacters } from "node:util";

export interface OutputOptions {
  json?: boolean;
}

/** Prints `data` as JSON, or else `lines`. */
export function print({ json }: OutputOptions, data: object, lines: string[]): void {
  if (json) console.log(JSON.stringify(data, null, 2));
  else printLines(lines);
}

export function printLines(lines: string[]): void {
  if (lines.length > 0) console.log(lines.map(printable).join("\n"));
}

/** Text from workers and Vast must not steer the terminal. */
export function printable(line: string): string {
  return stripVTControlCharacters(line).replace(/\p{Cc}/gu, " ");
}

/** The same for a program's output, which keeps its lines and tabs. */
export function printableText(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, printable);
}

export function columns(given: string[][]): string[] {
  const rows = given.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, { length }] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, length);
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
