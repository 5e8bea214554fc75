import type { QueryFilters } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useRef } from "react";
import type { Subject } from "@/server/store/events/changes";
import type { EventType, FleetEvent } from "@/server/store/shapes/events";
import { type EventListener, eventListeners, socket } from "./live";
import { queryClient } from "./trpc";

const REFRESH_GAP_MS = 500;

/** Hands over each batch of events once and in order, those missed while offline included. */
export function useEvents(onEvents: EventListener["onEvents"], onGap?: EventListener["onGap"]) {
  const handleEvents = useEffectEvent(onEvents);
  const handleGap = useEffectEvent(() => onGap?.());
  useEffect(() => {
    const listener: EventListener = { onEvents: (events) => handleEvents(events), onGap: () => handleGap() };
    eventListeners.add(listener);
    return () => void eventListeners.delete(listener);
  }, []);
}

type Queries = Pick<QueryFilters, "queryKey" | "exact">;

/** Gives a function that fetches the queries again. A burst of calls costs one fetch at once and one after `gapMs`. */
function useRefresh({ queryKey, exact }: Queries, gapMs: number) {
  const work = useRef({ running: false, wanted: false, filter: { queryKey, exact } }).current;
  return async function refresh() {
    work.wanted = true;
    work.filter = { queryKey, exact };
    if (work.running) return;
    work.running = true;
    while (work.wanted) {
      // A fetch under way may have read the database before the change, so another must follow it.
      work.wanted = queryClient.isFetching(work.filter) > 0;
      await queryClient.invalidateQueries(work.filter, { cancelRefetch: false });
      await new Promise((resolve) => setTimeout(resolve, gapMs));
    }
    work.running = false;
  };
}

/** Fetches queries again when a matching event arrives: `useRefreshOn(["host"], trpc.hosts.pathFilter())`. */
export function useRefreshOn(match: readonly EventType[] | ((event: FleetEvent) => boolean), queries: Queries) {
  const refresh = useRefresh(queries, REFRESH_GAP_MS);
  const matches = typeof match === "function" ? match : (event: FleetEvent) => match.includes(event.type);
  useEvents((events) => events.some(matches) && refresh(), refresh);
}

/** The same for a change that is no event. Those are not replayed, so a reconnect counts as one. */
export function useRefreshOnChange(subject: Subject, queries: Queries, gapMs = REFRESH_GAP_MS) {
  const refresh = useEffectEvent(useRefresh(queries, gapMs));
  useEffect(() => {
    const onConnect = () => void refresh();
    const onChanged = (changed: Subject) => changed === subject && refresh();
    socket.on("connect", onConnect).on("changed", onChanged);
    return () => void socket.off("connect", onConnect).off("changed", onChanged);
  }, [subject]);
}
