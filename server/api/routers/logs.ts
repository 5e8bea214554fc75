import { z } from "zod";
import { saveContainerLog } from "../../features/workers/logs/container-log";
import { CONTAINER_SOURCE, MANAGER_LOG } from "../../features/workers/logs/protocol";
import { readLog } from "../../features/workers/logs/read";
import { byId } from "../../lib/inputs";
import { getInstance } from "../../store/instances";
import { logSelection } from "../routes/log-download";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

const lineNumber = z.number().int().min(0).optional();
const query = logSelection.extend({
  after: lineNumber,
  before: lineNumber,
  limit: z.number().int().min(1).max(5_000).optional(),
});

export const logsRouter = router({
  read: viewerProcedure.input(query).query(async ({ ctx, input }) => {
    if (input.id !== MANAGER_LOG) await getInstance(ctx.services.db, input.id);
    return readLog(ctx.services, input.id, input);
  }),
  fetchContainerLog: operatorProcedure.input(byId).mutation(async ({ ctx, input }) => {
    await saveContainerLog(ctx.services, await getInstance(ctx.services.db, input.id));
    return readLog(ctx.services, input.id, { source: CONTAINER_SOURCE, limit: 1_000 });
  }),
});
