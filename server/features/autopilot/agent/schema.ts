import { z } from "zod";
import type { FieldWords } from "../../../lib/compare";

export const MAX_MESSAGE_LENGTH = 4_000;
export const MAX_MESSAGES_LISTED = 500;

export const agentSettingsSchema = z.strictObject({
  enabled: z.boolean(),
  /** How often it looks at the fleet when nothing has woken it. */
  intervalMinutes: z.number().min(1).max(10_080),
  /** Calls to the model in one run. */
  maxSteps: z.number().int().min(1).max(30),
  dailyTokens: z.number().int().min(0).max(1e12),
});
export type AgentSettings = z.infer<typeof agentSettingsSchema>;

export const AGENT_WORDS: FieldWords<AgentSettings> = {
  enabled: { label: "Run the agent" },
  intervalMinutes: { label: "Check every", unit: "minutes" },
  maxSteps: { label: "Steps in one run" },
  dailyTokens: { label: "Tokens a day" },
};
