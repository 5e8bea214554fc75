import { readScopedStatus } from "../../core/fleet/scoped-status";
import { releaseHold } from "../../core/monitor/release-hold";
import { fleetFileProcedures } from "./fleet-file";
import { operatorProcedure, router, scopedViewer } from "./trpc";

export const fleetRouter = router({
  status: scopedViewer().query(({ ctx }) => readScopedStatus(ctx.services, ctx.scope)),
  releaseHold: operatorProcedure.mutation(async ({ ctx }) => ({
    released: await releaseHold(ctx.services, ctx.actor),
  })),
  ...fleetFileProcedures,
});
