import { z } from "zod";
import { workloadName } from "../../core/workloads/schema";
import { getWorkload } from "../../core/workloads/workloads";
import { instanceCost } from "../../features/costs/ledger";
import { costOutlook } from "../../features/costs/outlook";
import { periodInput, periodOf } from "../../features/costs/period";
import { costReport } from "../../features/costs/report";
import { spentByWorkload } from "../../features/costs/spending";
import { byId } from "../../lib/inputs";
import { router, scopedViewer } from "./trpc";

export const costsRouter = router({
  instance: scopedViewer({ id: "instance" })
    .input(byId)
    .query(({ ctx, input }) => instanceCost(ctx.services.db, input.id)),
  report: scopedViewer({ workload: "workload" })
    .input(periodInput.prefault({}))
    .query(({ ctx: { services, scope }, input }) =>
      costReport(services.db, periodOf(input, services.clock.now(), scope)),
    ),
  // Costs are booked by name and outlive the workload, so it need not exist.
  workload: scopedViewer({ name: "workload" })
    .input(z.strictObject({ name: workloadName }))
    .query(async ({ ctx: { services, scope }, input }) => {
      // In another case, the name may be a deleted workload's.
      const { name } = scope ? await getWorkload(services.db, input.name) : input;
      return { spent: await spentByWorkload(services, name) };
    }),
  outlook: scopedViewer().query(({ ctx }) => costOutlook(ctx.services, ctx.scope)),
});
