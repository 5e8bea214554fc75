import { z } from "zod";
import { saveContainerLog } from "../../features/workers/logs/container-log";
import { CONTAINER_SOURCE } from "../../features/workers/logs/protocol";
import { readLog } from "../../features/workers/logs/read";
import { byId } from "../../lib/inputs";
import { getInstance } from "../../store/instances";
import { logSelection, ownerOfLog } from "../routes/log-download";
import { router, scopedOperator, scopedViewer } from "./trpc";

const lineNumber = z.number().int().min(0).optional();
export const logQuery = logSelection.extend({
  after: lineNumber,
  before: lineNumber,
  limit: z.number().int().min(1).max(5_000).optional(),
});

export const logsRouter = router({
  read: scopedViewer({ id: "log" })
    .input(logQuery)
    .query(async ({ ctx, input }) => {
      await ownerOfLog(ctx.services, input.id);
      await ctx.services.rests.noteWatched([input.id]);
      return readLog(ctx.services, input.id, input);
    }),
  fetchContainerLog: scopedOperator({ id: "instance" })
    .input(byId)
    .mutation(async ({ ctx, input }) => {
      await saveContainerLog(ctx.services, await getInstance(ctx.services.db, input.id));
      return readLog(ctx.services, input.id, { source: CONTAINER_SOURCE, limit: 1_000 });
    }),
});
