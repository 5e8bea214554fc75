import { useQuery } from "@tanstack/react-query";
import { ListChecks } from "lucide-react";
import { EventLine } from "@/app/_events/event-line";
import { useRefreshOn } from "@/app/_lib/events";
import { trpc } from "@/app/_lib/trpc";
import { EmptyState } from "@/app/ui/empty-state";
import { QueryState } from "@/app/ui/query-state";
import { Section } from "@/app/ui/section";
import { isAutopilot } from "@/server/store/shapes/events";

export function Decisions({ workload }: { workload: string }) {
  const query = useQuery(trpc.scaler.decisions.queryOptions({ workload }));
  useRefreshOn(
    ({ type, actor }) => type === "scaler" || type === "demand" || isAutopilot({ kind: actor }),
    trpc.scaler.decisions.queryFilter(),
  );
  return (
    <Section title="Decisions" description="What the scaler and the agent did, and why" flush>
      <QueryState query={query}>
        {({ events }) =>
          events.length === 0 ? (
            <EmptyState icon={ListChecks} title="No decisions yet" />
          ) : (
            // biome-ignore lint/a11y/noNoninteractiveTabindex: a list that scrolls must be reachable by keyboard
            <ul tabIndex={0} className="max-h-120 divide-y overflow-y-auto">
              {events.map((event) => (
                <EventLine key={event.seq} event={event} />
              ))}
            </ul>
          )
        }
      </QueryState>
    </Section>
  );
}
