import Papa from "papaparse";
import { MAX_BANS_AT_ONCE } from "@/server/core/market/limits";

export const MAX_LIST_BYTES = 1024 * 1024;

export interface MachineList {
  machines: { machineId: number; reason?: string }[];
  /** What was left out and why, in words. */
  skipped: string[];
  /** The header that the ids were read under. */
  column?: string;
  /** Set when nothing can be read safely; `machines` is then empty. */
  error?: string;
}

type Row = { place: string; cells: string[] };
type Entry = { place: string; text: string; reason?: string };
type Reading = { entries: Entry[]; skipped: string[]; column?: string };

class Unreadable extends Error {}

/** Best first. A bare "id" counts only in a table of one column: beside others it is an offer's or an instance's. */
const ID_HEADERS = [/^machines?(ids?|no|number)$/, /^(bad|banned)?machines?$/];
const LONE_HEADER = /^(ids?|(bad|banned)?hosts?)$/;
const REASON_HEADER = /^(ban)?(reason|notes?|comments?|why)$/;
/** Also as the Offers page shows it (m1234), and as a spreadsheet saves it (1234.0). */
const ID = /^(?:m:?|#)?(\d{1,15})(?:[.,]0{1,2})?$/i;
const GROUPED = /^[1-9]\d{0,2}([,.'’\u00a0\u202f ]\d{3})+$/;

const headerKey = (cell: string) => cell.toLowerCase().replace(/[^a-z0-9]/g, "");
const quoted = (text: string) => `“${text.length > 60 ? `${text.slice(0, 60)}…` : text}”`;
const lineText = (row: Row) => row.cells.filter(Boolean).join(", ");

/** Stands for columns lined up with spaces, as command-line tools print them. */
const ALIGNED = "\x1f";

function splitRows(text: string, delimiter: string): Row[] {
  const rows: Row[] = [];
  let line = 1;
  const { data, errors } = Papa.parse<string[]>(
    delimiter === ALIGNED ? text.replace(/^ +/gm, "").replace(/ {2,}/g, ALIGNED) : text,
    { delimiter, newline: "\n" },
  );
  for (const [index, cells] of data.entries()) {
    const broken = errors.some((error) => error.row === index && error.code === "MissingQuotes");
    rows.push({ place: `Line ${line}`, cells: broken ? [] : cells.map((cell) => cell.trim()) });
    line += cells.join("").split("\n").length;
  }
  return rows;
}

function idColumn({ cells }: Row): number {
  const keys = cells.map(headerKey);
  const named = ID_HEADERS.map((pattern) => keys.findIndex((key) => pattern.test(key))).find((index) => index >= 0);
  return named ?? (keys.filter(Boolean).length === 1 ? keys.findIndex((key) => LONE_HEADER.test(key)) : -1);
}

/** Under a header, only that column holds ids: other numbers in the row are prices, counts and other kinds of id. */
function readTable(text: string): Reading | undefined {
  const width = (row: Row) => row.cells.filter(Boolean).length;
  const [table] = [",", ";", "\t", "|", ALIGNED]
    .flatMap((delimiter) => {
      const rows = splitRows(text, delimiter);
      const firstData = rows.findIndex((row) => row.cells.some((cell) => ID.test(cell)));
      const start = rows.findLastIndex((row, index) => (firstData < 0 || index < firstData) && idColumn(row) >= 0);
      const header = rows[start];
      return header ? [{ rows, start, header }] : [];
    })
    .sort((a, b) => width(b.header) - width(a.header));
  if (!table || width(table.header) === 1) return undefined;

  const { rows, start, header } = table;
  const unclosed = rows.find((row) => row.cells.length === 0);
  if (unclosed) throw new Unreadable(`${unclosed.place} opens a quote that is never closed.`);
  const at = idColumn(header);
  const reasonAt = header.cells.findIndex((cell) => REASON_HEADER.test(headerKey(cell)));
  const skipped = rows
    .slice(0, start)
    .filter(width)
    .map((row) => `${row.place}: ${quoted(lineText(row))} is above the header`);
  const entries: Entry[] = [];
  for (const row of rows.slice(start + 1).filter(width)) {
    const cell = row.cells[at] ?? "";
    if (!cell) skipped.push(`${row.place}: ${quoted(lineText(row))} has no machine id`);
    else
      entries.push({
        place: row.place,
        text: GROUPED.test(cell) ? cell.replace(/\D/g, "") : cell,
        reason: row.cells[reasonAt],
      });
  }
  return { entries, skipped, column: header.cells[at] };
}

/** Rows of several numbers are a table, not a list, if a header stands over them or a column holds only counts. */
function refuseUnnamedColumns(text: string): void {
  const rows = text
    .split("\n")
    .map((line) =>
      line
        .split(/[,;\t]/)
        .map((cell) => cell.replaceAll('"', "").trim())
        .filter(Boolean),
    )
    .filter((cells) => cells.length > 1);
  const numeric = rows.filter((cells) => cells.every((cell) => ID.test(cell)));
  const [first = []] = numeric;
  if (first.length === 0 || numeric.some((cells) => cells.length !== first.length)) return;
  const headed = rows[0]?.length === first.length && rows[0].every((cell) => /^\p{L}/u.test(cell) && !ID.test(cell));
  const hasCounts =
    numeric.length > 1 && first.some((_, column) => numeric.every((cells) => Number(cells[column]) < 100));
  if (headed || hasCounts)
    throw new Unreadable("This table has several columns of numbers. Name the column of machine ids machine_id.");
}

/** A bullet, an item's number or "Machine ids:". */
const LINE_PREFIX = /^\s*(?:[-*•]|\d{1,3}[.)])\s+(?=\S)|^\s*machines?[ _]?(?:ids?)?\s*[:=]\s*/i;
const ONE_ID_OR_TWO = /(?:^|[\s;])([1-9]\d{0,2},\d{3})(?=,?(?:[\s;]|$))|^([1-9]\d? \d{3})$/;
const isIdLike = (word: string) => ID.test(word) || /^\d+\p{L}\w*$/u.test(word);

/** Joins digits where the separator cannot be between two ids: inside a quoted cell, or a no-break space. */
function ungroup(text: string): string {
  return text
    .replace(/"([^"\n]*)"/g, (cell, inner) => (GROUPED.test(inner) ? inner.replace(/\D/g, "") : cell))
    .replace(/\b([1-9]\d{0,2})[\u00a0\u202f'’](\d{3})\b/g, "$1$2");
}

/** With no header, a line is ids alone, or one id and its reason. Numbers among words are never taken for ids. */
function readLines(text: string): Reading {
  refuseUnnamedColumns(text);
  const reading: Reading = { entries: [], skipped: [] };
  const lines = text.split("\n").flatMap((whole, index) => {
    const line = whole.replace(LINE_PREFIX, "").trim();
    const words = line.split(/[\s,;|"'[\]]+/).filter((word) => word && word !== "and");
    return words.length === 0 ? [] : [{ place: `Line ${index + 1}`, line, words }];
  });
  const bareIdsFollow = lines.length > 1 && lines.slice(1).every(({ words }) => words.every(isIdLike));

  for (const [index, { place, line, words }] of lines.entries()) {
    const first = words[0]?.replace(/:$/, "") ?? "";
    const rest = line.slice(line.indexOf(first) + first.length).replace(/^[\s,;|:#"'–-]+/, "");
    const skip = (why: string) => reading.skipped.push(`${place}: ${quoted(line)} ${why}`);

    if (idColumn({ place, cells: [line] }) === 0) {
      reading.column ??= words.join(" ");
    } else if (words.every(isIdLike)) {
      const [, comma, space] = ONE_ID_OR_TWO.exec(line) ?? [];
      const doubt = comma ?? space;
      if (doubt)
        throw new Unreadable(
          `${place}: ${quoted(doubt)} may be one id or two. Join the digits, or put each id on its own line.`,
        );
      reading.entries.push(...words.map((word) => ({ place, text: word })));
    } else if (index === 0 && bareIdsFollow && /^\d+ \p{L}/u.test(line)) {
      skip("looks like a title. If it is an id and a reason, put a comma between them");
    } else if (ID.test(first) && /^\(?\p{L}/u.test(rest) && !ID.test(words[1] ?? "")) {
      reading.entries.push({ place, text: first, reason: rest.slice(0, 500).replace(/[\s,;|"]+$/, "") });
      const others = words.slice(1).filter((word) => /^\d{4,}$/.test(word));
      if (others.length > 0)
        reading.skipped.push(`${place}: ${quoted(others.join(", "))} is read as part of the reason for ${first}`);
    } else if (words.some((word) => ID.test(word))) {
      skip("mixes numbers and other text. Put ids on lines of their own, or add a machine_id header");
    } else {
      skip("is not a machine id");
    }
  }
  return reading;
}

/** A JSON list of ids, or of objects such as the Go manager's bad hosts. */
function readJson(text: string): Reading | undefined {
  if (!/^\s*\[\s*\{/.test(text)) return undefined;
  let items: unknown[];
  try {
    items = JSON.parse(text);
  } catch (error) {
    throw new Unreadable(`This looks like JSON, but is not: ${(error as Error).message}`);
  }
  const entries = items.map((item, index) => {
    const { machine_id, machineId, reason } = Object(item);
    return {
      place: `Item ${index + 1}`,
      text: String(machine_id ?? machineId ?? JSON.stringify(item)),
      reason: String(reason ?? ""),
    };
  });
  return { entries, skipped: [] };
}

function read(input: string): Reading {
  if (input.length > MAX_LIST_BYTES) throw new Unreadable("The list is over 1 MiB.");
  if (input.includes("\0")) throw new Unreadable("This is not UTF-8 text. Save it as CSV UTF-8, or paste the ids.");
  const text = input.replaceAll("\ufeff", "").replace(/\r\n?/g, "\n");
  return readJson(text) ?? readTable(text) ?? readLines(ungroup(text));
}

/** Reads machine ids as people paste and save them. A ban kills workers, so what is in doubt is named, not guessed. */
export function readMachineList(input: string): MachineList {
  try {
    const { entries, skipped, column } = read(input);
    const machines = new Map<number, MachineList["machines"][number]>();
    for (const { place, text, reason } of entries) {
      const machineId = Number(ID.exec(text.trim())?.[1]);
      if (!machineId) skipped.push(`${place}: ${quoted(text)} is not a machine id`);
      else if (machines.has(machineId)) skipped.push(`${place}: ${machineId} is already in the list`);
      else
        machines.set(machineId, {
          machineId,
          ...(reason && { reason: reason.slice(0, 500).replace(/\p{Surrogate}/gu, "") }),
        });
    }
    if (machines.size > MAX_BANS_AT_ONCE)
      throw new Unreadable(`The list has ${machines.size} machines. Ban at most ${MAX_BANS_AT_ONCE} at once.`);
    return { machines: [...machines.values()], skipped, column };
  } catch (error) {
    if (error instanceof Unreadable) return { machines: [], skipped: [], error: error.message };
    throw error;
  }
}
