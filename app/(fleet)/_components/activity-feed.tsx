import { memo } from "react";
import { EventLine } from "@/app/_events/event-line";
import { useEventLog } from "@/app/_events/use-event-log";
import { ButtonLink } from "@/app/ui/button";
import { EmptyState } from "@/app/ui/empty-state";
import { QueryState } from "@/app/ui/query-state";
import { Section } from "@/app/ui/section";

export const ActivityFeed = memo(function ActivityFeed() {
  const log = useEventLog({ limit: 30 });
  return (
    <Section
      flush
      title="Activity"
      actions={
        <ButtonLink size="sm" variant="ghost" href="/activity" prefetch={false} className="-my-2 -mr-2">
          View all
        </ButtonLink>
      }
    >
      <div className="lg:h-44 lg:overflow-y-auto">
        <QueryState query={log}>
          {(events) =>
            events.length === 0 ? (
              <EmptyState title="Nothing has happened yet" />
            ) : (
              <ol className="py-1">
                {events.map((event) => (
                  <EventLine key={event.seq} event={event} compact />
                ))}
              </ol>
            )
          }
        </QueryState>
      </div>
    </Section>
  );
});
