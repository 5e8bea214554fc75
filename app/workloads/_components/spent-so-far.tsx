import { useQuery } from "@tanstack/react-query";
import { useRefreshOnChange } from "@/app/_lib/events";
import { formatMoney } from "@/app/_lib/format";
import { trpc } from "@/app/_lib/trpc";

export function useSpent(name: string): number | undefined {
  const { data } = useQuery(trpc.costs.workload.queryOptions({ name }));
  useRefreshOnChange("costs", trpc.costs.workload.queryFilter({ name }));
  return data?.spent;
}

export function SpentSoFar({ name }: { name: string }) {
  const spent = useSpent(name);
  return spent !== undefined && `${formatMoney(spent)} spent so far.`;
}
