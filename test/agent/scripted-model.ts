import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * An OpenAI-compatible endpoint on loopback. Each request takes the next reply of `script`, else `otherwise`. A reply is
 * text, a list of `[tool, input]` calls, `{status}`, or a function of the request that gives one of those.
 */
export async function startScriptedModel() {
  const model = { requests: [], script: [], otherwise: "Nothing to do." };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    model.requests.push(body);
    const next = model.script.shift() ?? model.otherwise;
    const reply = typeof next === "function" ? await next(body) : next;
    response.writeHead(reply.status ?? 200, { "content-type": "application/json" });
    if (reply.status) return response.end(JSON.stringify({ error: { message: reply.message ?? "It broke" } }));

    const toolCall = ([name, input], index) => ({
      id: `call_${model.requests.length}_${index}`,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    });
    const choice = Array.isArray(reply)
      ? { message: { role: "assistant", tool_calls: reply.map(toolCall) }, finish_reason: "tool_calls" }
      : { message: { role: "assistant", content: reply }, finish_reason: "stop" };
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
