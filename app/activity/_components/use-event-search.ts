import { skipToken, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { useRefreshOn } from "@/app/_lib/events";
import { api, queryClient, trpc } from "@/app/_lib/trpc";
import type { EventType, FleetEvent } from "@/server/store/shapes/events";

export type EventFilter = { search?: string; types?: EventType[]; instanceId?: number };

const PAGE = 100;
const MAX_NEWS = 500;
const HISTORY = "event-history";

/**
 * Matching events, newest first. History is read in pages back from the log's end, and only what follows that end is
 * read again as events arrive, so a search of a long log runs once.
 */
export function useEventSearch(filter: EventFilter) {
  const history = useInfiniteQuery({
    queryKey: [HISTORY, filter],
    gcTime: 0,
    staleTime: Infinity,
    initialPageParam: null as number | null,
    async queryFn({ pageParam }) {
      const end = pageParam ?? (await api.events.list.query({ latest: true, limit: 1 })).events[0]?.seq ?? 0;
      const { events } = await api.events.list.query({ ...filter, latest: true, limit: PAGE, before: end + 1 });
      return { end, events };
    },
    getNextPageParam: ({ events }) => (events[0] && events.length === PAGE ? events[0].seq - 1 : null),
  });

  const after = history.data?.pages[0]?.end;
  const input = { ...filter, after, latest: true, limit: MAX_NEWS };
  const news = useQuery(trpc.events.list.queryOptions(after === undefined ? skipToken : input, { gcTime: 0 }));
  useRefreshOn(() => true, trpc.events.list.queryFilter());

  // A full page of news may not reach back to the history, so the history starts again from the new end.
  const overflowed = news.data?.events.length === MAX_NEWS;
  useEffect(() => {
    if (overflowed) void queryClient.invalidateQueries({ queryKey: [HISTORY] });
  }, [overflowed]);

  const pages = history.data && [news.data?.events ?? [], ...history.data.pages.map((page) => page.events)];
  return { history, events: pages?.flatMap((page) => page.toReversed()) as FleetEvent[] | undefined };
}
