import { z } from "zod";
import { forgetHostKey } from "../cuzk/host-keys";
import { markWatched, readReports } from "../cuzk/statuses";
import { only } from "../db/database";
import { getInstance } from "../fleet/instances";
import { rowId } from "./inputs";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

const byId = z.object({ id: rowId });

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
