import { readFleetStatus } from "../../core/fleet/status";
import { releaseHold } from "../../core/monitor/release-hold";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

export const fleetRouter = router({
  status: viewerProcedure.query(({ ctx }) => readFleetStatus(ctx.services)),
  releaseHold: operatorProcedure.mutation(async ({ ctx }) => ({
    released: await releaseHold(ctx.services, ctx.actor),
  })),
});
