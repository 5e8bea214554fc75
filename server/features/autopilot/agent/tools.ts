import { type ToolSet, tool } from "ai";
import { z } from "zod";
import type { Deploying } from "../../../core/fleet/deploy";
import type { Uses } from "../../../core/fleet/services";
import { messageOf } from "../../../lib/errors";
import { addMessage } from "./conversation";
import { diagnose } from "./diagnose";
import { createOrderTools, instanceId } from "./order-tools";
import { createReadTools, forModel } from "./read-tools";
import { clip } from "./tokens";

const MAX_ACTIONS_PER_RUN = 20;
const DIAGNOSIS_TOKENS = 1_000;

type Input = Record<string, unknown>;

/** The tools of one run of the built-in agent. */
export function createTools(services: Deploying & Uses<"redact" | "signal">): {
  tools: ToolSet;
  didSomething(): boolean;
} {
  let actions = 0;
  const withinLimit = async (work: () => Promise<string>) =>
    ++actions > MAX_ACTIONS_PER_RUN ? `Refused: at most ${MAX_ACTIONS_PER_RUN} actions in one run.` : work();

  /** Runs `work`, and puts what came of it, refusal included, in the conversation. */
  const recorded = (attempt: string, work: () => Promise<string>) =>
    withinLimit(async () => {
      const outcome = services.redact(await work().catch((error) => `Refused: ${messageOf(error)}`));
      await addMessage(services, "tool", `${attempt}. ${outcome}`);
      return outcome;
    });

  const readers = Object.entries(createReadTools(services)).map(([name, { description, inputSchema, read }]) => {
    const execute = async (input: Input) =>
      forModel(services, await read(input).catch((error) => ({ error: messageOf(error) })));
    return [name, tool({ description, inputSchema, execute })] as const;
  });
  const orders = Object.entries(createOrderTools(services)).map(
    ([name, { description, inputSchema, inWords, order }]) => {
      const execute = (input: Input) => recorded(inWords(input), () => order(input));
      return [name, tool({ description, inputSchema, execute })] as const;
    },
  );

  const tools = {
    ...Object.fromEntries([...readers, ...orders]),
    diagnose: tool({
      description: "Have a read-only assistant read one instance's timeline and logs and report the likely cause.",
      inputSchema: z.object({ instanceId }),
      execute: ({ instanceId }) =>
        recorded(`Diagnose instance ${instanceId}`, async () => {
          const report = clip(await diagnose(services, instanceId), DIAGNOSIS_TOKENS);
          return `Report, drawn from untrusted logs: ${JSON.stringify(report)}`;
        }),
    }),
    tell_operator: tool({
      description: "Leave the operator a message in the conversation.",
      inputSchema: z.object({ text: z.string().min(1).max(2_000) }),
      execute: ({ text }) =>
        withinLimit(async () => {
          await addMessage(services, "agent", services.redact(text));
          return "Done.";
        }),
    }),
  };
  return { tools, didSomething: () => actions > 0 };
}
