import { type DelimitedRow, quoted, Unreadable } from "@/app/_lib/delimited";
import { plural } from "@/app/_lib/format";
import type { Layout } from "./table-layout";
import { filledRows, widthOf } from "./table-rows";
import { linesInWords } from "./text";
import { variableNames } from "./variable-names";

export interface Table {
  columns: { header: string; variable: string }[];
  rows: { line: number; env: Record<string, string> }[];
  /** What was left out or filled in, in words. */
  notes: string[];
}

const QUOTE_PROBLEMS = {
  unclosed: "opens a quote that is never closed",
  stray: "has text after a cell's closing quote",
};

export const rowInWords = ({ cells }: DelimitedRow) => quoted(cells.filter(Boolean).join(", "));

/** Each row's cells as variables, exactly as they are written. A row that may be shifted is refused. */
export function readTable(text: string, { separator, headerLine }: Layout): Table {
  const all = filledRows(text, separator);
  const broken = all.find(({ badQuote }) => badQuote);
  if (broken?.badQuote) {
    const fix = 'Put the whole cell in quotes, and write a quote inside it as "".';
    throw new Unreadable(`Line ${broken.line} ${QUOTE_PROBLEMS[broken.badQuote]}. ${fix}`);
  }
  const header = all.find(({ line }) => line === headerLine);
  const below = all.filter(({ line }) => line > headerLine);
  const repeatsHeader = ({ cells }: DelimitedRow) =>
    header !== undefined && widthOf(header) > 1 && header.cells.every((name, at) => name === (cells[at] ?? ""));
  const body = below.filter((row) => !repeatsHeader(row));
  const headers = header?.cells ?? body[0]?.cells.map(() => "") ?? [];

  const wide = body.find((row) => widthOf(row) > headers.length);
  if (wide) {
    throw new Unreadable(
      `Line ${wide.line} has ${widthOf(wide)} cells, but line ${(header ?? body[0])?.line} has ${headers.length}: ` +
        `${rowInWords(wide)}. Put quotes around a cell that holds the separator, or name every column.`,
    );
  }

  const columns = variableNames(headers)
    .map((variable, at) => ({ header: headers[at] ?? "", variable, at }))
    .filter(({ header, at }) => header || body.some(({ cells }) => cells[at]));
  const rows = body.map(({ line, cells }) => ({
    line,
    env: Object.fromEntries(columns.map(({ variable, at }) => [variable, cells[at] ?? ""])),
  }));

  const notes: string[] = [];
  const titles = all.filter(({ line }) => line < headerLine);
  if (titles[0])
    notes.push(`Left out ${plural(titles.length, "row")} above the column names: ${rowInWords(titles[0])}.`);
  const repeats = below.filter(repeatsHeader);
  if (repeats.length > 0) notes.push(`${linesInWords(repeats)}: left out, as a repeat of the column names.`);
  const short = body.filter(({ cells }) => cells.length <= (columns.at(-1)?.at ?? 0));
  if (short[0])
    notes.push(`${linesInWords(short)}: too few cells, so the last variables are empty (${rowInWords(short[0])}).`);
  const last = body.at(-1);
  if (last && /^((grand )?totals?|sum|summe|gesamt):?$/i.test(last.cells.find(Boolean) ?? ""))
    notes.push(`Line ${last.line} looks like a row of totals, and would run as a task: ${rowInWords(last)}.`);
  return { columns: columns.map(({ header, variable }) => ({ header, variable })), rows, notes };
}
