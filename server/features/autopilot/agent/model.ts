import { generateText, type ModelMessage, stepCountIs, type ToolSet } from "ai";
import type { Services, Uses } from "../../../core/fleet/services";
import { MINUTE } from "../../../lib/clock";
import { Refusal } from "../../../lib/errors";
import { storable } from "../../../lib/text";
import { withTimeout } from "../../../lib/timeout";
import { connectModel, REPLY_TOKENS } from "./endpoint";
import { readAgentSettings } from "./settings";
import { CONTEXT_TOKENS, clip, estimateTokens, spendTokens, tokensUsedToday } from "./tokens";

/** Set aside for the tools' descriptions. */
const TOOL_LIST_TOKENS = 3_000;
/** With less room than this, the model is asked to answer instead of calling more tools. */
const LAST_STEP_TOKENS = 5_000;
const LAST_STEP: ModelMessage = {
  role: "user",
  content: "[manager]\nThis is your last step. Answer now, without tools.",
};
const RUN_TIMEOUT_MS = 30 * MINUTE;
const STEP_TIMEOUT_MS = 2 * MINUTE;

/** The model said nothing and called no tool. */
export class EmptyReply extends Error {}

/** Thought signatures are long, and say little of the room that they take. */
const withoutSignatures = (key: string, value: unknown) => (key === "thoughtSignature" ? undefined : value);

export function requireModel({ config }: Pick<Services, "config">) {
  if (config.llm) return config.llm;
  throw new Refusal("PRECONDITION_FAILED", "No model is configured. Set LLM_BASE_URL and LLM_MODEL, and restart.");
}

export interface Question {
  system: string;
  messages: ModelMessage[];
  tools?: ToolSet;
}

/** Every call to the model goes through here, within the limits on steps, context and tokens a day. */
export function askModel(services: Uses<"config" | "redact" | "signal">, question: Question): Promise<string> {
  // Also gives the SDK a signal of its own, since it never removes its listener.
  return withTimeout(RUN_TIMEOUT_MS, services.signal, (signal) => converse(services, question, signal));
}

async function converse(
  services: Uses<"config" | "redact">,
  { system, messages, tools }: Question,
  abortSignal: AbortSignal,
) {
  const llm = requireModel(services);
  const { maxSteps, dailyTokens } = await readAgentSettings(services.db);
  const sizeOf = (sent: readonly unknown[]) =>
    estimateTokens(system + JSON.stringify(sent, withoutSignatures)) + (tools ? TOOL_LIST_TOKENS : 0);
  const roomAfter = (sent: readonly unknown[]) => CONTEXT_TOKENS - REPLY_TOKENS - sizeOf(sent);
  let promptTokens = 0;
  const tokensForReply = async () => dailyTokens - (await tokensUsedToday(services)) - promptTokens;

  const result = await generateText({
    model: connectModel(llm, {
      left: tokensForReply,
      waste: ({ inputTokens }) => spendTokens(services, (inputTokens.total || promptTokens) + REPLY_TOKENS),
    }),
    system,
    messages,
    tools,
    // The agent has its own back-off, and an operator waiting for a diagnosis can ask again.
    maxRetries: 0,
    timeout: { stepMs: STEP_TIMEOUT_MS },
    abortSignal,
    stopWhen: [
      stepCountIs(maxSteps),
      ({ steps }) => roomAfter([...messages, ...(steps.at(-1)?.response.messages ?? [])]) < 0,
    ],
    async prepareStep({ stepNumber, messages: sent }) {
      promptTokens = sizeOf(sent);
      if ((await tokensForReply()) < REPLY_TOKENS) {
        throw new Refusal(
          "TOO_MANY_REQUESTS",
          `The budget of ${dailyTokens} tokens a day is spent. It renews at 00:00 UTC.`,
        );
      }
      const mustAnswer = stepNumber > 0 && (stepNumber === maxSteps - 1 || roomAfter(sent) < LAST_STEP_TOKENS);
      // In words, because some endpoints ignore `tool_choice`, and the SDK then fails the whole run.
      return mustAnswer ? { messages: [...sent, LAST_STEP] } : undefined;
    },
    // Not every endpoint reports its usage.
    onStepFinish: ({ usage, text }) =>
      spendTokens(services, Math.ceil(usage.totalTokens || promptTokens + estimateTokens(text))),
  });
  const text = result.text.trim();
  if (!text && result.toolCalls.length === 0) {
    const cause =
      result.finishReason === "length" ? ": it ran out of tokens while thinking" : ` (${result.finishReason})`;
    throw new EmptyReply(`The model gave an empty reply${cause}`);
  }
  return storable(clip(services.redact(text), 2 * REPLY_TOKENS));
}
