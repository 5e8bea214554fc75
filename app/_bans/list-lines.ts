import { quoted, Unreadable } from "@/app/_lib/delimited";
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
import { idColumn, readColumn, type Table } from "./list-table";

/** A bullet, an item's number or "Machine ids:". */
const LINE_PREFIX = /^ *(?:[-*•]|\d{1,3}[.)])[ \t]+(?=\S)|^ *machines?[ _]?(?:ids?)? *[:=][ \t]*/gim;
const ONE_ID_OR_TWO = /(?:^|[\s;|])([1-9]\d{0,2},\d{3})(?!\d)|^([1-9]\d? \d{3})$/;
const EVERY_COLUMN = "all";
const MOST_CHOICES = 50;

const isId = (cell: string) => ID.test(cell);
const isIdLike = (word: string) => isId(word) || /^\d+\p{L}\w*$/u.test(word);
const wordsOf = (text: string) => text.split(/[\s,;|"'[\]]+/).filter((word) => word && word !== "and");

const OTHER_THINGS = /(\b|_)(ids?|no|number|model)\b|#\s*$|instance|offer|rental|contract/iu;

/** A lone cell above the ids is a title, unless it is one word or may speak of other things than machines. */
function isHeader(row: Row): boolean {
  const [cell = "", ...others] = filled(row);
  return others.length > 0 || /^\p{L}\S*$/u.test(cell) || OTHER_THINGS.test(cell);
}

/** Joins digits where the separator cannot be between two ids: inside a quoted cell, or a no-break space. */
function ungroup(text: string): string {
  return text
    .replace(/"([^"\n]*)"/g, (cell, inner) => (GROUPED.test(inner) ? inner.replace(/\D/g, "") : cell))
    .replace(/\b([1-9]\d{0,2})[\u00a0\u202f'’](\d{3})\b/g, "$1$2");
}

/** By the delimiter that sets a number apart in the most rows. */
function bestSplit(text: string) {
  const splits = DELIMITERS.map((delimiter) => {
    const rows = splitRows(text, delimiter);
    return { delimiter, rows, score: rows.filter(({ cells }) => cells.length > 1 && cells.some(isId)).length };
  });
  const { delimiter, rows } = splits.reduce((best, split) => (split.score > best.score ? split : best));
  // A quote that does not begin its cell is not followed onto the next line, whose numbers would then pass for ids.
  const unclosed = rows.find(
    ({ cells }) => cells.length === 0 || cells.some((cell) => /^[^"]*[\s:,;]"[^"]*$/.test(cell)),
  );
  if (unclosed) throw unclosedQuote(unclosed);
  return { delimiter, rows: rows.filter((row) => wordsOf(row.line).length > 0) };
}

/** The rows as a table, if it is unclear that all their numbers are machine ids. */
function unclearTable(rows: Row[], delimiter: string): Table | undefined {
  const spread = rows.map(({ place, cells }) => ({
    place,
    cells: cells.flatMap((cell) => (wordsOf(cell).length > 0 && wordsOf(cell).every(isId) ? wordsOf(cell) : [cell])),
  }));
  const start = spread.findIndex((row) => row.cells.some(isId));
  const [above, first] = [spread[start - 1], spread[start]];
  if (!first) return undefined;
  const header = above && isHeader(above) ? above : undefined;
  const body = spread.slice(start);
  const heading = body.find(
    (row, at) =>
      !/\d/.test(row.cells.join()) &&
      idColumn(row) < 0 &&
      OTHER_THINGS.test(row.cells.join()) &&
      body[at + 1]?.cells.some(isId),
  );
  if (heading)
    throw new Unreadable(
      `${heading.place}: ${quoted(filled(heading).join(", "))} heads numbers that may not be machine ids. Take that part out.`,
    );
  const table = { above: spread.slice(0, header ? start - 1 : start), header, body, delimiter };
  if (header && idColumn(header) < 0) return table;

  // One line of ids is a list, unless a spreadsheet or a program set it out in columns.
  const inColumns = ["\t", ALIGNED].includes(delimiter) && rows[start]?.cells.length === first.cells.length;
  const isList = body.length === 1 && !inColumns && filled(first).every(isIdLike);
  return !isList && body.some(({ cells }) => cells.filter(isId).length > 1) ? table : undefined;
}

function choicesIn({ header, body }: Table): NonNullable<Reading["choices"]> {
  const width = body.reduce((widest, { cells }) => Math.max(widest, cells.length), 0);
  const columns = Array.from({ length: Math.min(width, MOST_CHOICES) }, (_, at) => at).flatMap(
    (at): [string, string][] => {
      const ids = body.map(({ cells }) => cells[at] ?? "").filter(isId);
      const name = (header?.cells.length === width && header.cells[at]) || `Column ${at + 1}`;
      return ids.length > 0
        ? [[String(at), `${name}: ${ids.slice(0, 3).join(", ")}${ids.length > 3 ? ", …" : ""}`]]
        : [];
    },
  );
  return columns.length > 1 ? [...columns, [EVERY_COLUMN, "Every number is a machine id"]] : columns;
}

/** A line is ids alone, or one id and its reason. Numbers among words are never taken for ids. */
function readEach(lines: { place: string; line: string; words: string[] }[]): Reading {
  const reading: Reading = { entries: [], skipped: [] };
  const bareIdsFollow = lines.length > 1 && lines.slice(1).every(({ words }) => words.every(isIdLike));

  for (const [index, { place, line, words }] of lines.entries()) {
    const first = words[0]?.replace(/:$/, "") ?? "";
    const rest = line.slice(line.indexOf(first) + first.length).replace(/^[\s,;|:#"'–-]+/, "");
    const skip = (why: string) => reading.skipped.push(`${place}: ${quoted(line)} ${why}`);

    if (idColumn({ place, cells: [line] }) === 0) {
      reading.column ??= words.join(" ");
    } else if (words.every(isIdLike)) {
      reading.entries.push(...words.map((word) => ({ place, text: word })));
    } else if (index === 0 && bareIdsFollow && /^\d+ \p{L}/u.test(line)) {
      skip("looks like a title. If it is an id and a reason, put a comma between them");
    } else if (isId(first) && /^\(?\p{L}/u.test(rest) && !isId(words[1] ?? "")) {
      reading.entries.push({ place, text: first, reason: rest.slice(0, 500).replace(/[\s,;|"]+$/, "") });
      const others = words.slice(1).filter((word) => /^\d{4,}$/.test(word));
      if (others.length > 0)
        reading.skipped.push(`${place}: ${quoted(others.join(", "))} is read as part of the reason for ${first}`);
    } else if (words.some(isId)) {
      skip("mixes numbers and other text. Put ids on lines of their own, or add a machine_id header");
    } else {
      skip("is not a machine id");
    }
  }
  return reading;
}

/** Text in which no header names a column of machine ids. Where they may be in any of several, `chosen` says which. */
export function readLines(text: string, chosen: string): Reading {
  const { delimiter, rows } = bestSplit(ungroup(text).replace(LINE_PREFIX, ""));
  const lines = rows.map(({ place, line }) => ({ place, line, words: wordsOf(line) }));
  for (const { place, line, words } of lines) {
    const doubt = ONE_ID_OR_TWO.exec(line);
    if (doubt && (doubt.index === 0 || words.every(isIdLike))) throw oneIdOrTwo(place, doubt[1] ?? line);
  }

  const table = unclearTable(rows, delimiter);
  if (!table) return readEach(lines);
  const choices = choicesIn(table);
  if (chosen === "") return { entries: [], skipped: [], choices };
  return { ...(chosen === EVERY_COLUMN ? readEach(lines) : readColumn(table, Number(chosen))), choices };
}
