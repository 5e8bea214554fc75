import { Pause, Play, SearchX } from "lucide-react";
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { useState } from "react";
import { EventLine } from "@/app/_events/event-line";
import { useIsPhone } from "@/app/_lib/use-media-query";
import { useSettled } from "@/app/_lib/use-settled";
import { Button } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { EmptyState } from "@/app/ui/empty-state";
import { Input, SearchInput } from "@/app/ui/input";
import { QueryState } from "@/app/ui/query-state";
import { Select } from "@/app/ui/select";
import type { EventType, FleetEvent } from "@/server/store/shapes/events";
import { EVENT_KINDS } from "./event-kinds";
import { EventRow } from "./event-row";
import { useEventSearch } from "./use-event-search";

const PARAMS = {
  q: parseAsString.withDefault(""),
  type: parseAsStringLiteral(Object.keys(EVENT_KINDS) as EventType[]),
  instance: parseAsString.withDefault(""),
};
const dayOf = new Intl.DateTimeFormat("en-US", { dateStyle: "full" });
const digitsOf = (text: string) => text.replace(/\D/g, "").slice(0, 9);

function byDay(events: FleetEvent[]) {
  const days: { day: string; events: FleetEvent[] }[] = [];
  for (const event of events) {
    const day = dayOf.format(new Date(event.at));
    if (days.at(-1)?.day !== day) days.push({ day, events: [] });
    days.at(-1)?.events.push(event);
  }
  return days;
}

export function EventLog() {
  const [{ q, type, instance }, setParams] = useQueryStates(PARAMS);
  const search = useSettled(q).trim();
  const instanceId = Number(digitsOf(useSettled(instance)));
  const filter = { search: search || undefined, types: type ? [type] : undefined, instanceId: instanceId || undefined };
  const { history, events } = useEventSearch(filter);

  // While paused or under the mouse, the list ends at the event that was then the newest.
  const [pausedAt, setPausedAt] = useState<number>();
  const [pointedAt, setPointedAt] = useState<number>();
  const newest = events?.[0]?.seq ?? 0;
  const shown = events?.filter(({ seq }) => seq <= (pausedAt ?? pointedAt ?? Infinity));
  const waiting = events && shown ? events.length - shown.length : 0;
  const Line = useIsPhone() ? EventLine : EventRow;
  const filtered = Boolean(q || type || instance);

  function change(params: Parameters<typeof setParams>[0]) {
    setPausedAt(undefined);
    setPointedAt(undefined);
    void setParams(params);
  }

  return (
    <Card>
      <div className="flex flex-wrap items-center gap-2 border-b p-3 md:py-2">
        <SearchInput
          label="Search events or people"
          value={q}
          onChange={(q) => change({ q })}
          className="max-md:w-full md:w-72"
        />
        <Select
          aria-label="Kind of event"
          value={type ?? ""}
          options={[["", "All kinds"], ...Object.entries(EVENT_KINDS)]}
          onChange={(type) => change({ type: (type as EventType) || null })}
          className="max-md:flex-1 md:w-44"
        />
        <div className="w-28">
          <Input
            aria-label="Instance number"
            placeholder="Instance #"
            inputMode="numeric"
            value={instance}
            onChange={(text) => change({ instance: digitsOf(text) })}
          />
        </div>
        <span className="ml-auto text-muted text-xs max-md:hidden">{waiting > 0 && `${waiting} new`}</span>
        <Button
          icon={pausedAt === undefined ? Pause : Play}
          onClick={() => setPausedAt(pausedAt === undefined ? newest : undefined)}
        >
          <span className="max-md:sr-only">{pausedAt === undefined ? "Pause" : "Resume"}</span>
        </Button>
      </div>
      <QueryState query={{ data: shown, error: history.error, refetch: history.refetch }}>
        {(events) =>
          events.length === 0 ? (
            <EmptyState
              icon={SearchX}
              title={filtered ? "No event matches" : "Nothing has happened yet"}
              action={filtered && <Button onClick={() => change(null)}>Clear the filters</Button>}
            />
          ) : (
            <section
              aria-label="Events"
              className="pb-1"
              onPointerMove={({ pointerType }) => pointerType === "mouse" && setPointedAt(pointedAt ?? newest)}
              onPointerLeave={() => setPointedAt(undefined)}
            >
              {byDay(events).map(({ day, events }) => (
                <div key={day}>
                  <h2 className="mb-1 bg-subtle/60 px-4 py-1.5 font-medium text-muted text-xs">{day}</h2>
                  <ol>
                    {events.map((event) => (
                      <Line key={event.seq} event={event} />
                    ))}
                  </ol>
                </div>
              ))}
            </section>
          )
        }
      </QueryState>
      {history.hasNextPage && (
        <div className="flex items-center justify-center gap-3 border-t p-2">
          {history.isFetchNextPageError && <p className="text-danger text-xs">{history.error.message}</p>}
          <Button size="sm" loading={history.isFetchingNextPage} onClick={() => history.fetchNextPage()}>
            Show older
          </Button>
        </div>
      )}
    </Card>
  );
}
