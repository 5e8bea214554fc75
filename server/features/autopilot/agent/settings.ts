import { defineSettings } from "../../../store";
import { AGENT_WORDS, type AgentSettings } from "./schema";

const DEFAULTS: AgentSettings = { enabled: true, intervalMinutes: 30, maxSteps: 8, dailyTokens: 2_000_000 };

const settings = defineSettings("agentSettings", DEFAULTS, AGENT_WORDS, { name: "agent.", words: "Agent: " });
export const readAgentSettings = settings.read;
export const configureAgent = settings.update;
