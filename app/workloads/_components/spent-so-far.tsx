import { useQuery } from "@tanstack/react-query";
import { useRefreshOnChange } from "@/app/_lib/events";
import { formatMoney } from "@/app/_lib/format";
import { trpc } from "@/app/_lib/trpc";

export function SpentSoFar({ name }: { name: string }) {
  const { data } = useQuery(trpc.costs.workload.queryOptions({ name }));
  useRefreshOnChange("costs", trpc.costs.workload.queryFilter({ name }));
  return data && `${formatMoney(data.spent)} spent so far.`;
}
