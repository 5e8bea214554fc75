import { expect, test } from "vitest";
import { MINUTE } from "../../../../server/lib/clock";
import { startAgent } from "./support";

test.each([
  ["openai", 2],
  ["gemini", 0],
  ["plain", 0],
])("the agent uses tools over several steps and runs on %s", async (service, refusals) => {
  const { model, messages, ask } = await startAgent({ service });
  const both = [
    ["read_fleet", {}],
    ["read_costs", {}],
  ];
  await ask("How is it?", both, [["no_such_tool", {}]], [["diagnose", { wrong: 1 }]], both, both, "Fine.");
  await ask("And now?", both, "Still fine.");
  expect(await messages("agent", "error")).toEqual(["Fine.", "Still fine."]);
  expect(model.lastPrompt()).not.toContain("your last step");
  expect(model.refused).toHaveLength(refusals);
  for (const request of model.requests) expect(request.max_completion_tokens ?? request.max_tokens).toBe(2_000);
});

test("a model that thinks past the reply's limit gets room for it, within the day's budget", async () => {
  const { fleet, model, messages, ask } = await startAgent({ service: "gemini" });
  model.thinking = 9_000;
  await ask("Think hard", [["tell_operator", { text: "Once." }]], "Done.");
  expect(await messages("agent", "error")).toEqual(["Once.", "Done."]);
  expect((await fleet.api.query("agent.status")).tokensToday).toBe(900 + 2_000 + 2 * 1_000);

  await fleet.api.mutate("agent.configure", { dailyTokens: 17_000 });
  await ask("Again");
  expect(model.requests.at(-1).max_tokens).toBeLessThan(9_000);
  expect((await fleet.api.query("agent.status")).error).toMatch(/ran out of tokens/);
});

test("an empty reply fails the run, and the question is asked again", async () => {
  const { fleet, model, messages, wake, ask } = await startAgent();
  await ask("Are you there?", " \n");
  expect((await fleet.api.query("agent.status")).error).toMatch(/empty reply/);

  fleet.clock.advance(MINUTE);
  model.script.push("Yes.");
  await wake();
  expect(await messages("agent")).toEqual(["Yes."]);

  fleet.clock.advance(30 * MINUTE);
  model.script.push([["read_fleet", {}]], "");
  await wake();
  expect((await fleet.api.query("agent.status")).error).toMatch(/empty reply/);
});

test("a run that acted before its empty reply is not repeated", async () => {
  const { fleet, model, messages, wake, ask } = await startAgent();
  await ask("Tell me", [["tell_operator", { text: "Told." }]], "");
  fleet.clock.advance(MINUTE);
  await wake();
  expect(model.requests).toHaveLength(2);
  expect(await messages("agent", "error")).toEqual(["Told.", "The model ended its run without an answer."]);
});

test("Gemini's errors, which come in a list, are quoted", async () => {
  const { messages, ask } = await startAgent({ service: "gemini" });
  await ask("Hello?", { status: 400, message: "API key not valid" });
  expect(await messages("error")).toEqual(["The agent could not run: API key not valid"]);
});
