import { describe, expect, it } from "vitest";
import { digest } from "../../../../server/features/autopilot/agent/digest";
import { CONTEXT_TOKENS, estimateTokens } from "../../../../server/features/autopilot/agent/tokens";
import { DAY, MINUTE } from "../../../../server/lib/clock";
import { startAutopilot } from "../scaler/support";
import { startAgent } from "./support";

describe("what the agent is told", () => {
  it("includes each transition and change of target once, across a restart", async () => {
    const { fleet, model, messages, wake } = await startAgent();
    await fleet.run();
    await fleet.configure({ targetRate: 500 });
    await fleet.restart();
    await wake();
    await wake();
    expect(model.requests).toHaveLength(1);
    const told = (await messages("events")).join("\n");
    expect(told.match(/(?<=→ )[a-z_]+(?= by)/g)).toEqual([
      "requested",
      "loading",
      "registered",
      "params_done",
      "bench_done",
      "running",
    ]);
    expect(model.lastPrompt()).toContain("Target: none → 500/h");
  });

  it("has a mass kill as one line of one digest", async () => {
    const { fleet, model, messages, wake } = await startAgent();
    const ids = [];
    while (ids.length < 30) ids.push(await fleet.request());
    await wake();
    for (const id of ids) {
      await fleet.api.mutate("instances.kill", { id });
      await fleet.runJob("agent");
    }
    await wake();
    expect(model.requests).toHaveLength(2);
    expect((await messages("events"))[1]).toMatch(/^\S+ 30 instances of render → killed .*ids 1-30; [^\n]*$/);
  });

  it("leaves what does not fit in one digest for the next", () => {
    const at = "2026-03-02T12:00:00Z";
    const events = Array.from({ length: 400 }, (_, seq) => ({
      seq,
      at,
      type: "scaler",
      action: "configured",
      actor: "operator:a",
      reason: `target ${seq}`,
    }));
    const { text, count } = digest(events);
    expect(count).toBeLessThan(400);
    expect(text.split("\n")).toHaveLength(count);
  });
});

describe("the conversation", () => {
  it("answers the operator, and drops scheduled runs that did nothing", async () => {
    const { fleet, model, messages, wake, ask } = await startAgent();
    await ask("How is the fleet?", "It is empty.");
    await wake();
    expect(model.requests).toHaveLength(1);

    fleet.clock.advance(30 * MINUTE);
    model.script.push([["read_fleet", {}]], "All is well.");
    await wake();
    expect(model.requests).toHaveLength(3);
    expect(await messages("operator", "agent", "tool")).toEqual(["How is the fleet?", "It is empty."]);
  });

  it("stays within 30,000 tokens by summarizing", async () => {
    const { model, messages, ask } = await startAgent();
    model.otherwise = (request) => (request.tools ? "ok ".repeat(900) : "The operator forbids RTX 3060s.");
    for (let round = 0; round < 15; round++) await ask(`Question ${round} ${"long ".repeat(700)}`);
    expect(model.lastPrompt()).toMatch(/forbids RTX 3060s.*Question 14/s);
    expect(model.lastPrompt()).not.toContain("Question 0");
    expect(await messages("operator")).toHaveLength(15);

    model.otherwise = Array(6).fill(["read_offers", { workload: "render" }]);
    await ask("Read on and on");
    expect(Math.max(...model.requests.map((request) => estimateTokens(JSON.stringify(request))))).toBeLessThan(
      CONTEXT_TOKENS,
    );
  });

  it("is bounded in steps a run and tokens a day", async () => {
    const { fleet, model, messages, wake, ask } = await startAgent();
    await fleet.api.mutate("agent.configure", { maxSteps: 3 });
    model.otherwise = [["read_costs", {}]];
    await ask("Loop");
    expect(model.requests).toHaveLength(3);
    expect(model.lastPrompt()).toContain("your last step");

    await fleet.api.mutate("agent.configure", { dailyTokens: 8_000 });
    await ask("Again", "Back again.");
    expect(model.requests).toHaveLength(3);
    expect(await fleet.api.query("agent.status")).toMatchObject({
      tokensToday: 3000,
      error: expect.stringMatching(/budget/),
    });

    fleet.clock.advance(DAY);
    await wake();
    expect(await messages("agent")).toEqual(["Back again."]);
  });
});

describe("a model in trouble", () => {
  it("is retried after a pause, and loses no question or event", async () => {
    const { fleet, model, messages, wake, ask } = await startAgent();
    await ask("Are you there?", { status: 500, message: "Bad key the-model-key" });
    await fleet.request();
    await wake();
    expect(model.requests).toHaveLength(1);
    expect(await messages("error")).toEqual(["The agent could not run: Bad key [redacted]"]);

    fleet.clock.advance(MINUTE);
    model.script.push("Yes.");
    await wake();
    await wake();
    expect(await messages("agent")).toEqual(["Yes."]);
    expect(model.lastPrompt()).toContain("new → requested");
  });

  it("holds up neither the scaler nor the monitor when it hangs", async () => {
    const { fleet, model } = await startAgent({ realTime: true });
    model.otherwise = () => new Promise(() => {});
    await fleet.api.mutate("agent.send", { text: "Hello?" });
    await expect.poll(() => model.requests.length).toBe(1);
    await fleet.configure({ mode: "auto", minInstances: 1 });
    await expect.poll(() => fleet.vast.rentals().length).toBe(1);
  });

  it("is named as missing when there is none", async () => {
    const fleet = await startAutopilot();
    expect((await fleet.api.query("agent.status")).model).toBeNull();
    await expect(fleet.api.mutate("agent.send", { text: "Hello?" })).rejects.toThrow(/LLM_BASE_URL/);
    await expect(fleet.api.mutate("agent.diagnose", { id: await fleet.request() })).rejects.toThrow(/LLM_BASE_URL/);
  });
});
