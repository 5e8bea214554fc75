import { createTRPCClient, httpBatchLink } from "@trpc/client";
import { useEffect, useRef, useState } from "react";
import { toast } from "sonner";
import { call } from "@/app/_lib/call";
import { useInstances } from "@/app/_lib/live";
import { newRequestId } from "@/app/_lib/request-id";
import { API_URL } from "@/app/_lib/trpc";
import type { AppRouter } from "@/server/api/routers";
import { type DeployOrder, type Outcome, sendDeploys } from "./send-deploys";

// One request for them all, since a browser would send only six at a time.
const batching = createTRPCClient<AppRouter>({ links: [httpBatchLink({ url: API_URL, fetch: call })] });

/** One dialog's deploys. An order keeps its request id when it is sent again. */
export function useDeploys(onGone: (offerId: number) => void) {
  const [batch] = useState(newRequestId);
  const [outcomes, setOutcomes] = useState<ReadonlyMap<number, Outcome>>(new Map());
  const [running, setRunning] = useState(0);
  const instances = useInstances();
  const watched = useRef(true);
  useEffect(() => {
    watched.current = true;
    return () => {
      watched.current = false;
    };
  }, []);

  function record(outcome: Outcome) {
    const { offerId } = outcome.order;
    setOutcomes((before) => new Map(before).set(offerId, outcome));
    if (outcome.status === "gone") onGone(offerId);
    if (!watched.current && "message" in outcome) {
      toast.error(`The deploy of offer ${offerId} is not confirmed`, { id: offerId, description: outcome.message });
    }
  }

  async function send(orders: Omit<DeployOrder, "requestId">[]) {
    setRunning((count) => count + 1);
    const named = orders.map((order) => ({ ...order, requestId: `${batch}-${order.offerId}` }));
    await sendDeploys(batching, named, record);
    setRunning((count) => count - 1);
  }

  /** The live feed can show the instance whose reply was lost. */
  function settled(outcome: Outcome): Outcome {
    const { order, status } = outcome;
    if (status !== "unanswered") return outcome;
    const holder = instances?.find(
      ({ offerId, workload, state }) => offerId === order.offerId && workload === order.workload && state !== "killed",
    );
    return holder ? { order, status: "saved", instanceId: holder.id } : outcome;
  }

  return { outcomes: [...outcomes.values()].map(settled), busy: running > 0, send };
}
