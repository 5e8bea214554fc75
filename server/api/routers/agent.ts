import { z } from "zod";
import { listMessages, sendToAgent } from "../../features/autopilot/agent/conversation";
import { diagnose } from "../../features/autopilot/agent/diagnose";
import { agentSettingsSchema, MAX_MESSAGE_LENGTH, MAX_MESSAGES_LISTED } from "../../features/autopilot/agent/schema";
import { configureAgent } from "../../features/autopilot/agent/settings";
import { agentStatus } from "../../features/autopilot/agent/status";
import { byId, plainText, rowId } from "../../lib/inputs";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

export const agentRouter = router({
  status: viewerProcedure.query(({ ctx }) => agentStatus(ctx.services)),
  messages: viewerProcedure
    .input(
      z
        .object({ through: rowId.optional(), limit: z.number().int().min(1).max(MAX_MESSAGES_LISTED).default(100) })
        .prefault({}),
    )
    .query(async ({ ctx, input }) => ({ messages: await listMessages(ctx.services.db, input) })),
  send: operatorProcedure
    .input(z.object({ text: plainText(MAX_MESSAGE_LENGTH).trim().min(1) }))
    .mutation(async ({ ctx, input }) => ({ id: await sendToAgent(ctx.services, ctx.actor, input.text) })),
  configure: operatorProcedure
    .meta({ readOnly: ["model", "thinking", "error", "lastRunAt", "tokensToday", "lastMessageId"] })
    .input(agentSettingsSchema.partial())
    .mutation(({ ctx, input }) => configureAgent(ctx.services, ctx.actor, input)),
  diagnose: operatorProcedure
    .input(byId)
    .mutation(async ({ ctx, input }) => ({ report: await diagnose(ctx.services, input.id) })),
});
