import { max } from "drizzle-orm";
import type { Uses } from "../../../core/fleet/services";
import { only } from "../../../store";
import { agentMessages } from "../../../store/schema";
import { agentState } from "./conversation";
import { readAgentSettings } from "./settings";
import { tokensUsedToday } from "./tokens";

export async function agentStatus(services: Uses<"config">) {
  const { db, config } = services;
  const state = await agentState.read(db);
  const { lastMessageId } = only(await db.select({ lastMessageId: max(agentMessages.id) }).from(agentMessages));
  return {
    /** Null when there is no agent. */
    model: config.llm?.model ?? null,
    ...(await readAgentSettings(db)),
    thinking: state?.thinking ?? false,
    /** Why the last run failed. */
    error: state?.error ?? null,
    lastRunAt: state?.lastRunAt ?? null,
    tokensToday: await tokensUsedToday(services),
    lastMessageId,
  };
}
