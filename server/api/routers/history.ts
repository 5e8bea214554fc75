import { z } from "zod";
import { fleetHistory, instanceHistory, LONGEST_HOURS } from "../../features/workers/output/history";
import { rowId } from "../../lib/inputs";
import { getInstance } from "../../store/instances";
import { router, scopedViewer, viewerProcedure } from "./trpc";

const hours = z.number().positive().max(LONGEST_HOURS);

export const historyRouter = router({
  fleet: viewerProcedure
    .input(z.object({ hours: hours.default(24) }).prefault({}))
    .query(({ ctx, input }) => fleetHistory(ctx.services, input.hours)),
  instance: scopedViewer({ id: "instance" })
    .input(z.object({ id: rowId, hours: hours.default(LONGEST_HOURS) }))
    .query(async ({ ctx, input }) =>
      instanceHistory(ctx.services, await getInstance(ctx.services.db, input.id), input.hours),
    ),
});
