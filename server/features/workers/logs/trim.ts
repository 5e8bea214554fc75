import { and, asc, eq, lte } from "drizzle-orm";
import { sum } from "../../../lib/sum";
import { type Db, only } from "../../../store";
import { logChunks, logs, type SourceState } from "../../../store/schema";
import { TASK_LIMITS } from "../../../store/shapes/tasks";
import { isTaskLog } from "./protocol";

export const MAX_LOG_BYTES = 8 * 2 ** 20;
/** Trimming a little further than needed keeps it rare. */
const SHARE_LEFT = 0.9;
const CHUNKS_AT_ONCE = 500;

const bytesOf = (sources: SourceState[]) => sum(sources, (source) => source.bytes);

const boundOf = (id: number) => (isTaskLog(id) ? TASK_LIMITS.logBytes : MAX_LOG_BYTES);

export const isOverBound = (id: number, sources: SourceState[]) => bytesOf(sources) > boundOf(id);

/** Drops the oldest lines of the largest source, so that a chatty one cannot push out the record of a setup. */
export function trim(outer: Db, id: number): Promise<void> {
  const bytesLeft = SHARE_LEFT * boundOf(id);
  return outer.transaction(async (db) => {
    const { sources, version } = only(await db.select().from(logs).where(eq(logs.id, id)).for("update"));
    while (bytesOf(sources) > bytesLeft) {
      const largest = sources.reduce((a, b) => (b.bytes > a.bytes ? b : a));
      const ofLargest = and(eq(logChunks.logId, id), eq(logChunks.source, largest.name));
      const oldest = await db
        .select({ lastLine: logChunks.lastLine, lines: logChunks.lines, bytes: logChunks.bytes })
        .from(logChunks)
        .where(ofLargest)
        .orderBy(asc(logChunks.lastLine))
        .limit(CHUNKS_AT_ONCE);
      if (oldest.length === 0) largest.bytes = 0;
      let through = 0;
      for (const chunk of oldest) {
        if (bytesOf(sources) <= bytesLeft) break;
        through = chunk.lastLine;
        largest.bytes -= chunk.bytes;
        largest.lines -= chunk.lines;
        largest.dropped += chunk.lines;
      }
      await db.delete(logChunks).where(and(ofLargest, lte(logChunks.lastLine, through)));
    }
    await db
      .update(logs)
      .set({ sources, version: version + 1 })
      .where(eq(logs.id, id));
  });
}
