import { markWatched, readReports } from "../../features/workers/cuzk/statuses";
import { byId } from "../../lib/inputs";
import { only } from "../../store";
import { getInstance } from "../../store/instances";
import { instancesRouter } from "./instances";
import { router, scopedViewer } from "./trpc";

export const cuzkRouter = router({
  /** Asking counts as watching, so a script that asks again a few seconds later gets a fresh status. */
  status: scopedViewer({ id: "instance" })
    .input(byId)
    .query(async ({ ctx, input }) => {
      await getInstance(ctx.services.db, input.id);
      await markWatched(ctx.services, [input.id]);
      return only(await readReports(ctx.services, [input.id]));
    }),
  forgetHostKey: instancesRouter.forgetHostKey,
});
