import { useQuery } from "@tanstack/react-query";
import { parseAsBoolean, parseAsFloat, parseAsString, useQueryStates } from "nuqs";
import { useRef } from "react";
import { api, trpc } from "@/app/_lib/trpc";
import type { Workload } from "./offer";

export type Search = { workload?: string; filter: string; diskGb?: number; interruptible: boolean };

const PARAMS = { workload: parseAsString, filter: parseAsString, disk: parseAsFloat, bid: parseAsBoolean };

/** The search lives in the URL, which holds only what differs from the workload. */
export function useSearch(workloads: Workload[]) {
  const [params, setParams] = useQueryStates(PARAMS, { history: "push" });
  const workload = workloads.find(({ name }) => name === params.workload) ?? workloads[0];
  const usual = { filter: workload?.filter ?? "", diskGb: workload?.diskGb, interruptible: workload?.bid != null };
  const search: Search = {
    workload: workload?.name,
    filter: params.filter ?? usual.filter,
    diskGb: params.disk ?? usual.diskGb,
    interruptible: params.bid ?? usual.interruptible,
  };

  const fresh = useRef(false);
  const query = useQuery({
    queryKey: trpc.offers.search.queryKey(search),
    queryFn: () => api.offers.search.query({ ...search, fresh: fresh.current }),
  });

  async function submit({ filter, diskGb, interruptible }: Search) {
    if (filter === search.filter && diskGb === search.diskGb && interruptible === search.interruptible) {
      fresh.current = true;
      await query.refetch();
      fresh.current = false;
      return;
    }
    await setParams({
      filter: filter === usual.filter ? null : filter,
      disk: diskGb === usual.diskGb ? null : diskGb,
      bid: interruptible === usual.interruptible ? null : interruptible,
    });
  }

  const chooseWorkload = (name: string) => setParams({ workload: name, filter: null, disk: null, bid: null });
  return { workload, search, query, submit, chooseWorkload };
}
