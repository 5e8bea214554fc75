import { readSettings, updateSettings } from "../../store";
import { settingsSchema } from "../../store/shapes/settings";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

export const settingsRouter = router({
  get: viewerProcedure.query(({ ctx }) => readSettings(ctx.services.db)),
  update: operatorProcedure
    .input(settingsSchema.partial())
    .mutation(({ ctx, input }) => updateSettings(ctx.services, ctx.actor, input)),
});
