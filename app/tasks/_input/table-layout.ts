import type { DelimitedRow } from "@/app/_lib/delimited";
import { declaredSeparator, filledRows, NO_SEPARATOR, SEPARATORS, type Separator, widthOf } from "./table-rows";
import { simplified, variableNames } from "./variable-names";

const SAMPLE_LENGTH = 200_000;
const SAMPLE_ROWS = 50;
const MOST_TITLE_ROWS = 10;

export interface Layout {
  separator: Separator;
  /** The line of the column names, or 0 if there are none. */
  headerLine: number;
}

type Candidate = Layout & { top: DelimitedRow[]; merit: number[] };

const filledCount = ({ cells }: DelimitedRow) => cells.filter(Boolean).length;
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

/** A title is narrower than the table below it. Only a corner may be empty, as over the row numbers of pandas. */
function headerByShape(rows: DelimitedRow[]): DelimitedRow | undefined {
  const width = median(rows.slice(rows.length >> 1).map(widthOf));
  const top = rows.slice(0, MOST_TITLE_ROWS);
  const spans = (row: DelimitedRow) => widthOf(row) >= width;
  // Short of a name or two, it is still the header: its rows are then refused, where a later one would be misread.
  const isTitle = (row: DelimitedRow, index: number) =>
    !spans(row) &&
    (filledCount(row) === 1 || /^#|:$/.test(row.cells[0] ?? "") || isSetApart(row, top.slice(index + 1).find(spans)));
  const isSetApart = (row: DelimitedRow, next?: DelimitedRow) =>
    next !== undefined && next.line - row.line > rows.indexOf(next) - rows.indexOf(row);
  return top.find((row, index) => !isTitle(row, index)) ?? rows[0];
}

function tryWith(sample: string, separator: Separator, wanted: Set<string>, headerLine?: number): Candidate {
  const rows = filledRows(sample, separator).slice(0, SAMPLE_ROWS);
  const top = rows.slice(0, MOST_TITLE_ROWS);
  const namesIn = (row?: DelimitedRow) =>
    variableNames(row?.cells ?? []).filter((name, at) => row?.cells[at] && wanted.has(simplified(name))).length;
  const shaped = headerByShape(rows);
  const found = namesIn(shaped) > 0 ? shaped : (top.find(namesIn) ?? shaped);
  const header = rows.find(({ line }) => line === headerLine) ?? found;
  const width = header?.cells.length ?? 0;
  const body = rows.filter(({ line }) => line >= (header?.line ?? 0));
  const even = body.filter((row) => row.cells.length === width && !row.badQuote).length / body.length;
  const splits = separator === NO_SEPARATOR || width > 1;
  const [names, height] = [namesIn(header), -(header?.line ?? 0)];
  // Best first: the command's variables, and those named earlier; several columns; rows of one width; few titles.
  const merit = splits ? [names, names && height, Number(width > 1), even, height] : [-1];
  return { separator, headerLine: headerLine ?? header?.line ?? 0, top, merit };
}

function byMerit(a: Candidate, b: Candidate): number {
  const at = a.merit.findIndex((value, index) => value !== b.merit[index]);
  return (b.merit[at] ?? 0) - (a.merit[at] ?? 0);
}

/**
 * Finds the separator and the header, as far as they are not `chosen`. The variables that the command uses settle what
 * the shape cannot, such as whether a lone first cell is a title or the name of the only column. `top` holds the rows
 * that could be the header.
 */
export function findLayout(text: string, used: string[], chosen: Partial<Layout> = {}): Omit<Candidate, "merit"> {
  const sample = text.slice(0, SAMPLE_LENGTH);
  const wanted = new Set(used.map(simplified));
  const tryOne = (separator: Separator) => tryWith(sample, separator, wanted, chosen.headerLine);
  const known = chosen.separator ?? declaredSeparator(text);
  const separators: Separator[] = known ? [known] : (Object.keys(SEPARATORS) as Separator[]);
  const tried = separators.map(tryOne);
  const { separator, headerLine, top } = tried.reduce((best, next) => (byMerit(next, best) < 0 ? next : best));
  return { separator, headerLine, top };
}
