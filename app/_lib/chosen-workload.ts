import { useState } from "react";

/**
 * The workload that a page's URL names, or else the one that was first when the page opened. It never becomes another
 * by itself: a name that no workload has, or has any longer, is given as `missing`.
 */
export function useChosenWorkload<Named extends { name: string }>(workloads: Named[], named: string | null) {
  const [first, setFirst] = useState<string>();
  if (first === undefined && workloads[0]) setFirst(workloads[0].name);
  const wanted = named || (first ?? workloads[0]?.name);
  const workload = workloads.find(({ name }) => name.toLowerCase() === wanted?.toLowerCase());
  return { workload, missing: workload ? undefined : wanted };
}
