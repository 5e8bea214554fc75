import { inArray } from "drizzle-orm";
import type { LogTail } from "../../features/workers/logs/protocol";
import { describeSources, readPage } from "../../features/workers/logs/read";
import { logs } from "../../store/schema";
import type { Serve } from "../http/handlers";
import { serveTopics } from "./topics";

const EVERY_MS = 250;
const MOST_LINES = 1_000;

/** Sends `logs:lines` to the sockets that watch a log. */
export const logTail: Serve = (services) =>
  serveTopics<{ version: number; lastLine: number }>(services, "logs", EVERY_MS, async (topics) => {
    const { db, redact } = services;
    const ids = topics.map((topic) => topic.id);
    await services.rests.noteWatched(ids);
    const found = await db.select().from(logs).where(inArray(logs.id, ids));
    for (const topic of topics) {
      const log = found.find(({ id }) => id === topic.id);
      const sent = topic.memory;
      if (log && sent && log.version !== sent.version) {
        const { lines, more } = await readPage(db, log, { after: sent.lastLine, limit: MOST_LINES }, "newest");
        const tail: LogTail = { id: log.id, lines, skipped: more, sources: describeSources(log, redact) };
        topic.emit("logs:lines", tail);
      }
      topic.memory = { version: log?.version ?? 0, lastLine: log?.lastLine ?? 0 };
    }
  });
