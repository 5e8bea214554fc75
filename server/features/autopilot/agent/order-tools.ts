import { z } from "zod";
import type { Deploying } from "../../../core/fleet/deploy";
import { wrongState } from "../../../core/fleet/orders";
import type { Uses } from "../../../core/fleet/services";
import { priceOf } from "../../../core/market/bids";
import { hardwareName } from "../../../core/market/estimate";
import { getWorkload } from "../../../core/workloads/workloads";
import { Refusal } from "../../../lib/errors";
import { storable } from "../../../lib/text";
import { readPolicy } from "../../../store";
import { getInstance } from "../../../store/instances";
import type { Workload } from "../../../store/schema";
import type { Action } from "../../../store/shapes/plans";
import { autoMode, perform } from "../scaler/perform";
import { suggestAsAgent } from "../scaler/suggestions";
import { actionInWords } from "../scaler/words";
import { type OrderTool, orderTool } from "./tool-types";

export const instanceId = z.number().int().min(1).max(2_147_483_647);
const vastNumber = z.number().int().min(0);
const workload = z.string().trim().max(64);
const reason = z.string().min(1).max(500).describe("Why, in plain words, for the operator");

/** There is none for settings, caps or targets, and none that kills. `agentName` is the token of a caller over MCP. */
export function createOrderTools(services: Deploying & Uses<"redact">, agentName?: string): Record<string, OrderTool> {
  async function act(target: Workload, wanted: Action): Promise<string> {
    const action = { ...wanted, reason: storable(services.redact(wanted.reason)), agentName };
    if ((await readPolicy(services.db, target.name)).mode === "suggest") {
      await suggestAsAgent(services, target.name, action);
      return "Suggested: it waits for the operator's approval.";
    }
    await perform(services, { kind: "agent", name: agentName }, target, action, autoMode(target, action));
    return "Done.";
  }

  const instanceTool = (kind: "drain" | "stop" | "start", description: string) =>
    orderTool({
      description,
      inputSchema: z.object({ instanceId, reason }),
      scoped: { instanceId: "instance" },
      removes: kind !== "start",
      inWords: (input) => actionInWords({ kind, ...input }),
      async order(input) {
        const instance = await getInstance(services.db, input.instanceId);
        if (!instance.workload) throw new Refusal("FORBIDDEN", "It has no workload, so only an operator can do that.");
        if (kind === "start" && instance.state !== "stopped") throw wrongState(instance, "started");
        return act(await getWorkload(services.db, instance.workload), { kind, ...input });
      },
    });

  return {
    deploy: orderTool({
      description: "Rent an offer. Refused when running and booting workers already cover the need.",
      inputSchema: z.object({ workload, offerId: vastNumber, reason }),
      scoped: { workload: "workload" },
      removes: false,
      inWords: ({ offerId }) => `Rent offer ${offerId}`,
      async order({ workload, offerId, reason }) {
        const target = await getWorkload(services.db, workload);
        const quote = await services.market.quote(offerId, {
          diskGb: target.diskGb,
          interruptible: target.bid !== null,
        });
        if (!quote) throw new Refusal("NOT_FOUND", `Offer ${offerId} is no longer on the market`);
        const { offer } = quote;
        const what = { offerId, machineId: offer.machineId, hardware: hardwareName(offer) };
        return act(target, { kind: "rent", ...what, dph: priceOf(offer, target.bid), rate: null, reason });
      },
    }),
    drain: instanceTool("drain", "Let a running worker finish its work, then destroy it."),
    stop: instanceTool("stop", "Stop an instance. Its disk is kept and still bills."),
    start: instanceTool("start", "Start a stopped instance."),
    // Not scoped, since a ban binds every workload.
    ban: orderTool({
      description: "Block new rentals of a machine for a day. It kills nothing.",
      inputSchema: z.object({
        workload: workload.describe("The workload that it failed"),
        machineId: vastNumber,
        reason,
      }),
      removes: false,
      inWords: ({ machineId, reason }) => actionInWords({ kind: "ban", machineId, reason }),
      order: async ({ workload, ...input }) => act(await getWorkload(services.db, workload), { kind: "ban", ...input }),
    }),
  };
}
