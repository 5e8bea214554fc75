import { quoted } from "@/app/_lib/delimited";
import {
  ALIGNED,
  DELIMITERS,
  filled,
  GROUPED,
  ID,
  oneIdOrTwo,
  type Reading,
  type Row,
  splitRows,
  unclosedQuote,
} from "./list-rows";

/** Best first. A bare "id" counts only in a table of one column: beside others it is an offer's or an instance's. */
const ID_HEADERS = [/^machines?(ids?|no|number)$/, /^(bad|banned)?machines?$/];
const LONE_HEADER = /^(ids?|(bad|banned)hosts?)$/;
const REASON_HEADER = /^(ban)?(reason|notes?|comments?|why)$/;

const headerKey = (cell: string) => cell.toLowerCase().replace(/[^a-z0-9]/g, "");

/** The column that a header names as holding machine ids, or -1. */
export function idColumn({ cells }: Row): number {
  const keys = cells.map(headerKey);
  const named = ID_HEADERS.map((pattern) => keys.findIndex((key) => pattern.test(key))).find((index) => index >= 0);
  return named ?? (keys.filter(Boolean).length === 1 ? keys.findIndex((key) => LONE_HEADER.test(key)) : -1);
}

export interface Table {
  above: Row[];
  header?: Row;
  body: Row[];
  delimiter: string;
}

/** `10,200` in a file of commas is two cells. They are believed only where other rows show that ids are not grouped. */
function refuseSplitIds({ header, body, delimiter }: Table, at: number): void {
  if (delimiter !== ",") return;
  const idsAreWhole = body.some(({ cells }) => /^\d{4,}$/.test(cells[at] ?? ""));
  const isBeforeReason = REASON_HEADER.test(headerKey(header?.cells[at + 1] ?? ""));
  for (const { place, cells } of body) {
    const pair = `${cells[at]},${cells[at + 1]}`;
    const isBelieved = idsAreWhole && !isBeforeReason && cells.length === header?.cells.length;
    if (/^[1-9]\d{0,2},\d{3}$/.test(pair) && !isBelieved) throw oneIdOrTwo(place, pair);
  }
}

/** Only this column holds ids: other numbers in a row are prices, counts and other kinds of id. */
export function readColumn(table: Table, at: number): Reading {
  const { above, header, body, delimiter } = table;
  refuseSplitIds(table, at);
  const reading: Reading = { entries: [], skipped: [], column: header?.cells[at] };
  const skip = (row: Row, why: string) =>
    reading.skipped.push(`${row.place}: ${quoted(filled(row).join(", "))} ${why}`);
  const reasonAt = header?.cells.findIndex((cell) => REASON_HEADER.test(headerKey(cell))) ?? -1;

  /** A stray delimiter, or a blank in aligned columns, puts another column's number where the id should be. */
  function isShifted(row: Row): boolean {
    if (!header) return false;
    if (at === 0) return row.cells.length > header.cells.length && ID.test(row.cells[1] ?? "");
    if (delimiter === ALIGNED) return filled(row).length !== filled(header).length;
    const endsInReason = reasonAt > at && !ID.test(row.cells[reasonAt] ?? "");
    return row.cells.findLastIndex(Boolean) >= header.cells.length && !endsInReason;
  }

  for (const row of above.filter((row) => filled(row).length > 0)) skip(row, "is above the table");
  for (const row of body.filter((row) => filled(row).length > 0)) {
    const cell = row.cells[at] ?? "";
    const reason = header ? row.cells[reasonAt] : row.cells.filter((other) => /\p{L}{2}/u.test(other)).join(", ");
    if (isShifted(row)) skip(row, "does not line up with the header");
    else if (!cell) skip(row, "has no machine id");
    else reading.entries.push({ place: row.place, text: GROUPED.test(cell) ? cell.replace(/\D/g, "") : cell, reason });
  }
  return reading;
}

/** A table of several columns whose header names the one with the machine ids. */
export function readNamedTable(text: string): Reading | undefined {
  const [table] = DELIMITERS.flatMap((delimiter) => {
    const rows = splitRows(text, delimiter);
    const firstData = rows.findIndex((row) => row.cells.some((cell) => ID.test(cell)));
    const start = rows.findLastIndex((row, index) => (firstData < 0 || index < firstData) && idColumn(row) >= 0);
    const header = rows[start];
    if (!header || header.cells.length === 1) return [];
    return [{ above: rows.slice(0, start), header, body: rows.slice(start + 1), delimiter }];
  }).sort((a, b) => b.header.cells.length - a.header.cells.length);
  if (!table) return undefined;
  const unclosed = [...table.above, ...table.body].find((row) => row.cells.length === 0);
  if (unclosed) throw unclosedQuote(unclosed);
  const header = hasRowNumbers(table) ? { ...table.header, cells: ["row", ...table.header.cells] } : table.header;
  return readColumn({ ...table, header }, idColumn(header));
}

/** pandas prints, and R saves, a first column of row numbers that has no heading. */
function hasRowNumbers({ header, body }: Table & { header: Row }): boolean {
  const rows = body.filter((row) => filled(row).length > 0);
  const first = Number(rows[0]?.cells[0]);
  const isNumbered = ({ cells }: Row, at: number) =>
    cells.length === header.cells.length + 1 && Number(cells[0]) === first + at;
  return rows.length > 1 && first <= 1 && rows.every(isNumbered);
}
