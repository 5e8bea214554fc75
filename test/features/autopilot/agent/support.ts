import { onTestFinished } from "vitest";
import { QUIET_MS } from "../../../../server/features/autopilot/agent/runner";
import { startAutopilot } from "../scaler/support";
import { startScriptedModel } from "./scripted-model";

/** A fleet with an agent on a scripted model, which runs when the test says so. */
export async function startAgent({ service = undefined, ...options } = {}) {
  const model = await startScriptedModel(service);
  const fleet = await startAutopilot({ env: model.env, ...options });
  onTestFinished(model.close);
  if (!options.realTime) await fleet.runJob("agent");

  const messages = async (...kinds) =>
    (await fleet.api.query("agent.messages", { limit: 500 })).messages
      .filter(({ kind }) => kinds.includes(kind))
      .map(({ text }) => text);
  function wake() {
    fleet.clock.advance(QUIET_MS);
    return fleet.runJob("agent");
  }
  async function ask(text, ...script) {
    model.script.push(...script);
    await fleet.api.mutate("agent.send", { text });
    await fleet.runJob("agent");
  }
  return { fleet, model, messages, wake, ask };
}
