import { useQuery } from "@tanstack/react-query";
import { useRefreshOn } from "@/app/_lib/events";
import { formatMoney } from "@/app/_lib/format";
import { trpc } from "@/app/_lib/trpc";
import { useClock } from "@/app/_lib/use-now";
import { Stat } from "@/app/ui/stat";
import type { InstanceView } from "@/server/core/fleet/view";

/** The ledger's total, run on at the present price between the instance's events. */
export function useCostSoFar({ id, billedDph }: InstanceView) {
  const { data: cost, dataUpdatedAt, error } = useQuery(trpc.costs.instance.queryOptions({ id }));
  useRefreshOn((event) => "instanceId" in event && event.instanceId === id, trpc.costs.instance.queryFilter({ id }));
  return {
    cost,
    error,
    totalAt: (now: number) => cost && cost.total + (billedDph * (now - dataUpdatedAt)) / 3_600_000,
  };
}

export function CostSoFar({ instance }: { instance: InstanceView }) {
  const { cost, error, totalAt } = useCostSoFar(instance);
  const total = useClock(() => formatMoney(totalAt(Date.now())));
  const basis = cost && `${cost.estimated ? "Estimate" : "As billed"} · ${formatMoney(cost.bandwidth)} traffic`;
  return <Stat label="Cost so far" value={total} hint={basis ?? (error && "Could not be loaded")} />;
}
