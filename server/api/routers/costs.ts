import { z } from "zod";
import { workloadName } from "../../core/workloads/schema";
import { instanceCost } from "../../features/costs/ledger";
import { costOutlook } from "../../features/costs/outlook";
import { periodInput, periodOf } from "../../features/costs/period";
import { costReport } from "../../features/costs/report";
import { spentByWorkload } from "../../features/costs/spending";
import { byId } from "../../lib/inputs";
import { router, viewerProcedure } from "./trpc";

export const costsRouter = router({
  instance: viewerProcedure.input(byId).query(({ ctx, input }) => instanceCost(ctx.services.db, input.id)),
  report: viewerProcedure
    .input(periodInput.prefault({}))
    .query(({ ctx: { services }, input }) => costReport(services.db, periodOf(input, services.clock.now()))),
  // Costs are booked by name and outlive the workload, so it need not exist.
  workload: viewerProcedure
    .input(z.strictObject({ name: workloadName }))
    .query(async ({ ctx: { services }, input }) => ({ spent: await spentByWorkload(services, input.name) })),
  outlook: viewerProcedure.query(({ ctx }) => costOutlook(ctx.services)),
});
