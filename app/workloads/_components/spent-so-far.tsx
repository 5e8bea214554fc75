import { skipToken, useQuery } from "@tanstack/react-query";
import { useRefreshOnChange } from "@/app/_lib/events";
import { formatMoney } from "@/app/_lib/format";
import { trpc } from "@/app/_lib/trpc";

/** Without a name, as for a workload that is not saved yet, it asks nothing. */
export function useSpent(name: string | undefined): number | undefined {
  const options = trpc.costs.workload.queryOptions(name === undefined ? skipToken : { name });
  useRefreshOnChange("costs", { queryKey: options.queryKey, exact: true });
  return useQuery(options).data?.spent;
}

export const spentInWords = (spent: number | undefined) =>
  spent === undefined ? "" : `${formatMoney(spent)} spent so far.`;

export function SpentSoFar({ name }: { name: string }) {
  return spentInWords(useSpent(name));
}
