import { z } from "zod";
import { rowId, searchText } from "../../lib/inputs";
import { type EventType, readEvents } from "../../store";
import { router, scopedViewer } from "./trpc";

const MAX_PAGE = 10_000;
const seq = z.number().int().min(0);
const eventType = z.string().regex(/^\w{1,32}$/) as z.ZodType<EventType, EventType>;

const query = z
  .object({
    after: seq.optional(),
    before: seq.optional(),
    limit: z.number().int().min(1).max(MAX_PAGE).default(1_000),
    latest: z.boolean().optional(),
    types: z.array(eventType).max(32).optional(),
    instanceId: rowId.optional(),
    search: searchText.optional(),
  })
  .prefault({});

export const eventsRouter = router({
  list: scopedViewer()
    .input(query)
    .query(async ({ ctx, input }) => ({ events: await readEvents(ctx.services.db, { ...input, reader: ctx.person }) })),
});
