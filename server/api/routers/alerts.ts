import {
  createChannel,
  deleteChannel,
  listChannels,
  toChannelView,
  updateChannel,
} from "../../features/alerts/channels";
import { sendTest } from "../../features/alerts/deliver";
import { channelUpdate, newChannel } from "../../features/alerts/schema";
import { byId } from "../../lib/inputs";
import { rateLimit } from "../../lib/rate-limit";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

const tests = rateLimit("test alerts", 30, 60);

export const alertsRouter = router({
  list: viewerProcedure.query(async ({ ctx }) => ({
    channels: (await listChannels(ctx.services.db)).map(toChannelView),
  })),

  create: operatorProcedure
    .input(newChannel)
    .mutation(async ({ ctx, input }) => toChannelView(await createChannel(ctx.services, ctx.actor, input))),
  update: operatorProcedure
    .meta({ readOnly: ["failures", "lastError", "hasSecret", "lastSentAt"] })
    .input(channelUpdate)
    .mutation(async ({ ctx, input }) => toChannelView(await updateChannel(ctx.services, ctx.actor, input))),
  delete: operatorProcedure.input(byId).mutation(async ({ ctx, input }) => {
    await deleteChannel(ctx.services, ctx.actor, input.id);
    return input;
  }),
  test: operatorProcedure.input(byId).mutation(async ({ ctx, input }) => {
    await tests.spend(ctx.services.installationId);
    const error = await sendTest(ctx.services, input.id);
    return { delivered: error === null, error };
  }),
});
