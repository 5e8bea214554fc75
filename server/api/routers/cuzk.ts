import { forgetHostKey } from "../../features/workers/cuzk/host-keys";
import { markWatched, readReports } from "../../features/workers/cuzk/statuses";
import { byId } from "../../lib/inputs";
import { only } from "../../store";
import { getInstance } from "../../store/instances";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

export const cuzkRouter = router({
  /** Asking counts as watching, so a script that asks again a few seconds later gets a fresh status. */
  status: viewerProcedure.input(byId).query(async ({ ctx, input }) => {
    await getInstance(ctx.services.db, input.id);
    await markWatched(ctx.services, [input.id]);
    return only(await readReports(ctx.services, [input.id]));
  }),
  forgetHostKey: operatorProcedure.input(byId).mutation(async ({ ctx, input }) => {
    await forgetHostKey(ctx.services, ctx.actor, (await getInstance(ctx.services.db, input.id)).id);
    return input;
  }),
});
