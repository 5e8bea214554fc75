import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const invalid = (param, message, code = null) => ({ error: { message, type: "invalid_request_error", param, code } });
const isSigned = (call) => call.extra_content?.google?.thought_signature === signatureOf(call.id);
/** As long as a real one after some thinking. */
const signatureOf = (callId) => btoa(callId).padEnd(12_000, "A");

/** What each service answers, with status 400, to a request that it does not take. */
const REFUSALS = {
  openai({ max_tokens, tools, reasoning_effort }) {
    if (max_tokens !== undefined) {
      const message =
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
      return invalid("max_tokens", message, "unsupported_parameter");
    }
    if (tools && reasoning_effort !== "none") {
      return invalid("reasoning_effort", "Function tools with reasoning_effort are not supported. Set it to 'none'.");
    }
  },
  gemini({ messages }) {
    if (messages.every(({ tool_calls }) => !tool_calls || isSigned(tool_calls[0]))) return;
    return [
      { error: { code: 400, message: "Function call is missing a thought_signature", status: "INVALID_ARGUMENT" } },
    ];
  },
  /** A server that knows only the older parameters, with a model that writes at most 4,096 tokens. */
  plain(request) {
    const extra = JSON.stringify(request).match(/"(max_completion_tokens|reasoning_effort|extra_content)":/)?.[1];
    if (extra) return invalid(null, `${extra}: Extra inputs are not permitted`);
    if (request.max_tokens > 4_096) return invalid("max_tokens", "max_tokens is too large");
  },
};

/**
 * An OpenAI-compatible endpoint on loopback. Each request takes the next reply of `script`, else `otherwise`. A reply is
 * text, a list of `[tool, input]` calls, `{status}`, or a function of the request that gives one of those. It is as strict
 * as `service`, and spends `thinking` tokens of the request's limit before it writes anything.
 */
export async function startScriptedModel(service = "openai") {
  const model = { requests: [], refused: [], thinking: 0, script: [], otherwise: "Nothing to do." };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const refusal = REFUSALS[service](body);
    if (refusal) {
      model.refused.push(body);
      return response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify(refusal));
    }
    model.requests.push(body);
    const cutOff = model.thinking >= (body.max_completion_tokens ?? body.max_tokens);
    const next = cutOff ? "" : (model.script.shift() ?? model.otherwise);
    const reply = typeof next === "function" ? await next(body) : next;
    response.writeHead(reply.status ?? 200, { "content-type": "application/json" });
    const failure = { error: { message: reply.message ?? "It broke" } };
    if (reply.status) return response.end(JSON.stringify(service === "gemini" ? [failure] : failure));

    const idOf = (index) => `call_${model.requests.length}_${index}`;
    const signed = { extra_content: { google: { thought_signature: signatureOf(idOf(0)) } } };
    const toolCall = ([name, input], index) => ({
      id: idOf(index),
      ...(service === "gemini" && index === 0 && signed),
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    });
    const choice = Array.isArray(reply)
      ? { message: { role: "assistant", tool_calls: reply.map(toolCall) }, finish_reason: "tool_calls" }
      : { message: { role: "assistant", content: reply }, finish_reason: cutOff ? "length" : "stop" };
    response.end(
      JSON.stringify({ choices: [choice], usage: { prompt_tokens: 900, completion_tokens: 100, total_tokens: 1000 } }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return Object.assign(model, {
    env: {
      LLM_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
      LLM_MODEL: "scripted",
      LLM_API_KEY: "the-model-key",
    },
    lastPrompt: () =>
      model.requests
        .at(-1)
        .messages.map(({ content }) => content)
        .join("\n"),
    toolResults: () =>
      model.requests
        .at(-1)
        .messages.filter(({ role }) => role === "tool")
        .map(({ content }) => content),
    close: () => server.close().closeAllConnections(),
  });
}
