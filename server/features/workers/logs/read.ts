import { setImmediate as yieldToOthers } from "node:timers/promises";
import { and, asc, desc, eq, gt, lt, lte, sql } from "drizzle-orm";
import type { Services, Uses } from "../../../core/fleet/services";
import type { Redactor } from "../../../lib/redact";
import { batched, builtOnce, type Db } from "../../../store";
import { type Log, logChunks, logs } from "../../../store/schema";
import { toLines } from "./lines";
import { type LogFilter, type LogLine, type LogSource, matches } from "./protocol";

/** A page ends early once it holds this much text. */
const PAGE_LENGTH = 512 * 1024;
const CHUNKS_AT_FIRST = 8;
const CHUNKS_AT_MOST = 128;

export interface LogQuery extends LogFilter {
  /** Lines after this number, from the oldest on. Without it, the newest lines. */
  after?: number;
  before?: number;
  limit?: number;
}

const logsById = builtOnce((db) =>
  db
    .select()
    .from(logs)
    .where(sql`${logs.id} = any(${sql.placeholder("ids")}::text::integer[])`)
    .prepare("logs_by_id"),
);

/** Pushes that arrive together share the query. */
export const findLog = batched(async (db, ids: number[]): Promise<(Log | undefined)[]> => {
  const found = await logsById(db).execute({ ids: `{${ids}}` });
  return ids.map((id) => found.find((log) => log.id === id));
});

export function describeSources(log: Log | undefined, redact: Redactor): LogSource[] {
  return (log?.sources ?? []).map(({ name, lines, dropped, position }) => {
    const unfinished = toLines(Buffer.from(position?.unfinished ?? "", "base64"), redact).join("");
    return { name, lines, dropped, unfinished: unfinished || null };
  });
}

/** The matching lines of a log, a chunk's worth at a time, in either direction. */
export async function* scanLog(db: Db, log: Log, query: LogQuery, order: "oldest" | "newest") {
  const { source, search, after = 0, before = Number.MAX_SAFE_INTEGER } = query;
  // The database's idea of case depends on its locale, so it narrows the search only where all locales agree.
  const narrows = search && /^[ -~]+$/.test(search);
  const wanted = and(
    eq(logChunks.logId, log.id),
    gt(logChunks.lastLine, after),
    lte(logChunks.lastLine, log.lastLine),
    sql`${logChunks.lastLine} - ${logChunks.lines} + 1 < ${before}`,
    source ? eq(logChunks.source, source) : undefined,
    narrows ? sql`strpos(lower(${logChunks.text} collate "C"), ${search.toLowerCase()}) > 0` : undefined,
  );
  const [beyond, sorted] = order === "oldest" ? [gt, asc] : [lt, desc];
  let cursor: number | undefined;
  for (let limit = CHUNKS_AT_FIRST; ; limit = Math.min(CHUNKS_AT_MOST, limit * 4)) {
    const chunks = await db
      .select()
      .from(logChunks)
      .where(and(wanted, cursor === undefined ? undefined : beyond(logChunks.lastLine, cursor)))
      .orderBy(sorted(logChunks.lastLine))
      .limit(limit);
    for (const chunk of chunks) {
      const [first, at] = [chunk.lastLine - chunk.lines + 1, chunk.at.toISOString()];
      const lines = chunk.text
        .split("\n")
        .map((text, index): LogLine => ({ n: first + index, at, source: chunk.source, text }))
        .filter((line) => line.n > after && line.n < before && matches(line, query));
      yield order === "oldest" ? lines : lines.reverse();
      cursor = chunk.lastLine;
    }
    if (chunks.length < limit) return;
    await yieldToOthers();
  }
}

/** `lines` are oldest first. `more` says that further lines match, beyond the end at which the page was cut. */
export async function readPage(db: Db, log: Log, query: LogQuery, order: "oldest" | "newest") {
  const { limit = 200 } = query;
  const lines: LogLine[] = [];
  const page = (more: boolean) => ({ lines: order === "oldest" ? lines : lines.reverse(), more });
  let length = 0;
  for await (const found of scanLog(db, log, query, order)) {
    for (const line of found) {
      if (lines.length >= limit || length >= PAGE_LENGTH) return page(true);
      lines.push(line);
      length += line.text.length;
    }
  }
  return page(false);
}

export async function readLog({ db, redact }: Pick<Services, "db" | "redact">, id: number, query: LogQuery = {}) {
  const log = await findLog(db, id);
  const order = query.after === undefined ? "newest" : "oldest";
  const page = log ? await readPage(db, log, query, order) : { lines: [], more: false };
  return { ...page, lastLine: log?.lastLine ?? 0, sources: describeSources(log, redact) };
}

/** A whole log, as it is downloaded. */
export async function* logAsText({ db, redact }: Uses<"redact">, id: number, filter: LogFilter) {
  const log = await findLog(db, id);
  if (!log) return;
  for await (const lines of scanLog(db, log, filter, "oldest")) {
    yield lines.map(({ at, source, text }) => `${at} [${source}] ${text}\n`).join("");
  }
  for (const [index, { name: source, unfinished: text }] of describeSources(log, redact).entries()) {
    if (text && matches({ source, text }, filter)) yield `${log.sources[index]?.at} [${source}] ${text}\n`;
  }
}
