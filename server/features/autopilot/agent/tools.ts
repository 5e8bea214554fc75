import { type ToolSet, tool } from "ai";
import { z } from "zod";
import type { Deploying } from "../../../core/fleet/deploy";
import type { Uses } from "../../../core/fleet/services";
import { priceOf } from "../../../core/market/bids";
import { hardwareName } from "../../../core/market/estimate";
import { getWorkload } from "../../../core/workloads/workloads";
import { messageOf, Refusal } from "../../../lib/errors";
import { storable } from "../../../lib/text";
import { readPolicy } from "../../../store";
import { getInstance } from "../../../store/instances";
import type { Workload } from "../../../store/schema";
import type { Action } from "../../../store/shapes/plans";
import { autoMode, perform } from "../scaler/perform";
import { suggestAsAgent } from "../scaler/suggestions";
import { actionInWords } from "../scaler/words";
import { addMessage } from "./conversation";
import { diagnose } from "./diagnose";
import { createReadTools } from "./read-tools";
import { clip } from "./tokens";

const MAX_ACTIONS_PER_RUN = 20;
const DIAGNOSIS_TOKENS = 1_000;

const id = z.number().int().min(1).max(2_147_483_647);
const vastNumber = z.number().int().min(0);
const workload = z.string().max(64);
const reason = z.string().min(1).max(500).describe("Why, in plain words, for the operator");

/** The tools of one run. There is none for settings, caps or targets, and none that kills. */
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

  async function act(target: Workload, wanted: Action): Promise<string> {
    const action = { ...wanted, reason: storable(services.redact(wanted.reason)) };
    if ((await readPolicy(services.db, target.name)).mode === "suggest") {
      await suggestAsAgent(services, target.name, action);
      return "Suggested: it waits for the operator's approval.";
    }
    await perform(services, { kind: "agent" }, target, action, autoMode(target, action));
    return "Done.";
  }

  const instanceTool = (kind: "drain" | "stop" | "start", description: string) =>
    tool({
      description,
      inputSchema: z.object({ instanceId: id, reason }),
      execute: (input) =>
        recorded(actionInWords({ kind, ...input }), async () => {
          const instance = await getInstance(services.db, input.instanceId);
          if (!instance.workload)
            throw new Refusal("FORBIDDEN", "It has no workload, so only an operator can do that.");
          return act(await getWorkload(services.db, instance.workload), { kind, ...input });
        }),
    });

  const tools = {
    ...createReadTools(services),
    deploy: tool({
      description: "Rent an offer. Refused when running and booting workers already cover the need.",
      inputSchema: z.object({ workload, offerId: vastNumber, reason }),
      execute: ({ workload, offerId, reason }) =>
        recorded(`Rent offer ${offerId}`, async () => {
          const target = await getWorkload(services.db, workload);
          const quote = await services.market.quote(offerId, {
            diskGb: target.diskGb,
            interruptible: target.bid !== null,
          });
          if (!quote) throw new Refusal("NOT_FOUND", `Offer ${offerId} is no longer on the market`);
          const { offer } = quote;
          const what = {
            offerId,
            machineId: offer.machineId,
            hardware: hardwareName(offer),
            dph: priceOf(offer, target.bid),
          };
          return act(target, { kind: "rent", ...what, rate: null, reason });
        }),
    }),
    drain: instanceTool("drain", "Let a running worker finish its work, then destroy it."),
    stop: instanceTool("stop", "Stop an instance. Its disk is kept and still bills."),
    start: instanceTool("start", "Start a stopped instance."),
    ban: tool({
      description: "Block new rentals of a machine for a day. It kills nothing.",
      inputSchema: z.object({
        workload: workload.describe("The workload that it failed"),
        machineId: vastNumber,
        reason,
      }),
      execute: ({ workload, ...input }) =>
        recorded(actionInWords({ kind: "ban", ...input }), async () =>
          act(await getWorkload(services.db, workload), { kind: "ban", ...input }),
        ),
    }),
    diagnose: tool({
      description: "Have a read-only assistant read one instance's timeline and logs and report the likely cause.",
      inputSchema: z.object({ instanceId: id }),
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
