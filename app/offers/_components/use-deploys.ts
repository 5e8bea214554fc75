import { useEffect, useRef, useState } from "react";
import { toast } from "sonner";
import { api, type Inputs } from "@/app/_lib/trpc";

export type DeployOrder = Inputs["deploy"]["create"] & { offerId: number };
export type Outcome = { order: DeployOrder; instanceId?: number; error?: string };

/** Sends deploys in order, so that a cap refuses the last ones. An order keeps its request id when it is sent again. */
export function useDeploys() {
  // `crypto.randomUUID` is missing on pages served over plain HTTP.
  const [batch] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const [outcomes, setOutcomes] = useState<ReadonlyMap<number, Outcome>>(new Map());
  const watched = useRef(true);
  useEffect(() => {
    watched.current = true;
    return () => {
      watched.current = false;
    };
  }, []);

  const record = (outcome: Outcome) => setOutcomes((before) => new Map(before).set(outcome.order.offerId, outcome));

  async function send(orders: DeployOrder[]) {
    for (const order of orders) record({ order });
    for (const order of orders) {
      try {
        const { id } = await api.deploy.create.mutate({ ...order, requestId: `dashboard-${batch}-${order.offerId}` });
        record({ order, instanceId: id });
      } catch (error) {
        const { message } = error as Error;
        record({ order, error: message });
        if (!watched.current) toast.error(`Offer ${order.offerId} was not deployed`, { description: message });
      }
    }
  }

  return { outcomes: [...outcomes.values()], send };
}
