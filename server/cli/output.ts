import { stripVTControlCharacters } from "node:util";

export interface OutputOptions {
  json?: boolean;
}

/** Prints `data` as JSON, or else `lines`. */
export function print({ json }: OutputOptions, data: object, lines: string[]): void {
  console.log(json ? JSON.stringify(data, null, 2) : lines.map(printable).join("\n"));
}

/** Text from workers and Vast must not steer the terminal. */
export function printable(line: string): string {
  return stripVTControlCharacters(line).replace(/\p{Cc}/gu, " ");
}

export function columns(rows: string[][]): string[] {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row.map((cell, column) => (column < row.length - 1 ? cell.padEnd(width(column)) : cell)).join("  "),
  );
}
