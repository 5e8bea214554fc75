import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { APICallError, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import { z } from "zod";
import type { Config } from "../../../lib/config";
import { estimateTokens } from "./tokens";

export const REPLY_TOKENS = 2_000;
/** Thinking counts against the reply's limit. Other models refuse a limit this high, so it is sent only at need. */
const THINKING_REPLY_TOKENS = 16_000;

type Llm = NonNullable<Config["llm"]>;
type Generate = NonNullable<LanguageModelMiddleware["wrapGenerate"]>;
type Reply = Awaited<ReturnType<Generate>>;

/** Where "OpenAI-compatible" endpoints differ. No request suits them all, so each is learned from the endpoint itself. */
interface Habits {
  refusesMaxTokens?: boolean;
  refusesToolsWhileReasoning?: boolean;
  thinksLong?: boolean;
}
const learned = new WeakMap<Llm, Habits>();

export interface Budget {
  /** The most that the next reply may take. */
  left(): Promise<number>;
  /** Counts a reply that was thrown away. */
  waste(usage: Reply["usage"]): Promise<void>;
}

/** The configured model. A request that its endpoint does not take is sent again in the form that it asks for. */
export function connectModel(llm: Llm, budget: Budget) {
  const habits = learned.get(llm) ?? {};
  learned.set(llm, habits);
  const model = createOpenAICompatible({
    // The SDK files a thought signature under this name, but sends back only those under "google".
    name: "google",
    baseURL: llm.baseUrl,
    apiKey: llm.apiKey,
    transformRequestBody: ({ max_tokens, ...body }) => ({
      ...body,
      [habits.refusesMaxTokens ? "max_completion_tokens" : "max_tokens"]: max_tokens,
      ...(habits.refusesToolsWhileReasoning && body.tools && { reasoning_effort: "none" }),
    }),
  }).chatModel(llm.model);

  const generate: Generate = async (call) => {
    const sentWith = { ...habits };
    const maxOutputTokens = habits.thinksLong ? Math.min(THINKING_REPLY_TOKENS, await budget.left()) : REPLY_TOKENS;
    if (maxOutputTokens < REPLY_TOKENS) throw new Error("The model ran out of tokens: the day's budget is spent");
    let reply: Reply;
    try {
      reply = await model.doGenerate({ ...call.params, maxOutputTokens });
    } catch (error) {
      const habit = habitBehind(error);
      if (!habit || sentWith[habit]) throw withListedMessage(error);
      habits[habit] = true;
      return generate(call);
    }
    if (sentWith.thinksLong || !wasSpentThinking(reply)) return reply;
    habits.thinksLong = true;
    await budget.waste(reply.usage);
    return generate(call);
  };
  return wrapLanguageModel({ model, middleware: { specificationVersion: "v3", wrapGenerate: generate } });
}

const refusedParameter = z.object({ error: z.object({ param: z.string() }) });

function habitBehind(error: unknown): keyof Habits | null {
  if (!APICallError.isInstance(error) || error.statusCode !== 400) return null;
  // A gateway may drop OpenAI's `param`, but passes on the name of the parameter to use.
  if (error.responseBody?.includes("max_completion_tokens")) return "refusesMaxTokens";
  return refusedParameter.safeParse(error.data).data?.error.param === "reasoning_effort"
    ? "refusesToolsWhileReasoning"
    : null;
}

/** Cut off, with less to show than the limit allows. Not every endpoint counts thinking apart. */
function wasSpentThinking({ finishReason, content }: Reply): boolean {
  const shown = content.map((part) => (part.type === "text" ? part.text : part.type === "tool-call" ? part.input : ""));
  return finishReason.unified === "length" && estimateTokens(shown.join("")) < REPLY_TOKENS;
}

const listedError = z.tuple([z.object({ error: z.object({ message: z.string() }) })]);

/** Gemini puts its error in a list, of which the SDK reports only "Bad Request". */
function withListedMessage(error: unknown): unknown {
  if (!APICallError.isInstance(error)) return error;
  try {
    return new Error(listedError.parse(JSON.parse(error.responseBody ?? ""))[0].error.message);
  } catch {
    return error;
  }
}
