import { useQuery } from "@tanstack/react-query";
import { parseAsBoolean, parseAsFloat, parseAsString, useQueryStates } from "nuqs";
import { useMemo, useRef, useState } from "react";
import { useChosenWorkload } from "@/app/_lib/chosen-workload";
import type { Workload } from "@/app/_lib/trpc";
import { api, trpc } from "@/app/_lib/trpc";

export type Search = { workload?: string; filter: string; diskGb?: number; interruptible: boolean };

const PARAMS = { workload: parseAsString, filter: parseAsString, disk: parseAsFloat, bid: parseAsBoolean };

const MORE_OFFERS = 256;

/** The search lives in the URL, which holds only what differs from the workload. */
export function useSearch(workloads: Workload[]) {
  const [params, setParams] = useQueryStates(PARAMS, { history: "push" });
  const { workload, missing } = useChosenWorkload(workloads, params.workload);
  const usual = { filter: workload?.filter ?? "", diskGb: workload?.diskGb, interruptible: workload?.bid != null };
  const search: Search = {
    workload: workload?.name,
    filter: params.filter ?? usual.filter,
    diskGb: params.disk ?? usual.diskGb,
    interruptible: params.bid ?? usual.interruptible,
  };

  // What was asked for beyond the cheapest costs rows, so it does not carry over to another search.
  const key = JSON.stringify(search);
  const [asked, setAsked] = useState<{ key: string; limit?: number; best?: boolean }>({ key });
  const { limit, best: wantsBest = false } = asked.key === key ? asked : {};

  const fresh = useRef(false);
  const query = useQuery({
    queryKey: trpc.offers.search.queryKey({ ...search, limit }),
    queryFn: () => api.offers.search.query({ ...search, limit, fresh: fresh.current }),
    placeholderData: (previous) => (limit ? previous : undefined),
  });
  const best = useQuery(
    trpc.offers.best.queryOptions({ ...search, workload: workload?.name ?? "" }, { enabled: wantsBest }),
  );
  const more = {
    best,
    findBest: () => (wantsBest ? void best.refetch() : setAsked({ key, limit, best: true })),
    showMore: limit ? undefined : () => setAsked({ key, limit: MORE_OFFERS, best: wantsBest }),
  };
  const [cheapest, bestValue] = [query.data?.offers, wantsBest ? best.data?.offers : undefined];
  const offers = useMemo(
    () => cheapest && [...new Map([...(bestValue ?? []), ...cheapest].map((offer) => [offer.id, offer])).values()],
    [cheapest, bestValue],
  );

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
  return { workload, missing, search, query, offers, more, submit, chooseWorkload };
}
