import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useEvents, useRefreshOn } from "@/app/_lib/events";
import { trpc } from "@/app/_lib/trpc";
import type { FleetEvent } from "@/server/store/shapes/events";

/** The latest events, newest first: fetched once, then extended from the socket. */
export function useEventLog({ limit, instanceId }: { limit: number; instanceId?: number }) {
  const input = { limit, instanceId, latest: true };
  const { data, error, refetch } = useQuery(trpc.events.list.queryOptions(input));
  const [heard, setHeard] = useState<FleetEvent[]>([]);
  const belongs = (event: FleetEvent) => !instanceId || ("instanceId" in event && event.instanceId === instanceId);

  useRefreshOn([], trpc.events.list.queryFilter(input));
  useEvents((events) => {
    const news = events.filter(belongs);
    if (news.length > 0) setHeard((before) => [...before, ...news].slice(-limit));
  });

  const bySeq =
    data && new Map([...data.events, ...heard.filter(belongs)].map((event) => [event.seq, event as FleetEvent]));
  return { data: bySeq && [...bySeq.values()].sort((a, b) => b.seq - a.seq).slice(0, limit), error, refetch };
}
