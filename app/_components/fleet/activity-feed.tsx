import { memo } from "react";
import { useEventLog } from "@/app/_lib/use-event-log";
import { ButtonLink } from "../button";
import { EmptyState } from "../empty-state";
import { EventLine } from "../event-line";
import { QueryState } from "../query-state";
import { Section } from "../section";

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
