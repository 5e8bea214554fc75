import { markWatched, readReports } from "../../features/workers/cuzk/statuses";
import type { Serve } from "../http/handlers";
import { serveTopics } from "./topics";

const REFRESH_MS = 500;

/** Sends `cuzk:status` to the sockets that watch an instance. */
export const liveCuzk: Serve = (services) =>
  serveTopics<string>(services, "cuzk", REFRESH_MS, async (topics) => {
    const ids = topics.map((topic) => topic.id);
    await markWatched(services, ids);
    const reports = await readReports(services, ids);
    for (const [index, topic] of topics.entries()) {
      const stamp = `${reports[index]?.at} ${reports[index]?.error}`;
      if (topic.hasNewcomers || topic.memory !== stamp) topic.emit("cuzk:status", reports[index]);
      topic.memory = stamp;
    }
  });
