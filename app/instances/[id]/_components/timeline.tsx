import clsx from "clsx";
import { useState } from "react";
import { actorLabel, eventLook } from "@/app/_events/event-line";
import { useEventLog } from "@/app/_events/use-event-log";
import { ExecResult } from "@/app/_instance/exec-result";
import { formatDateTime, formatDuration } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { Button } from "@/app/ui/button";
import { Dialog } from "@/app/ui/dialog";
import { QueryState } from "@/app/ui/query-state";
import { Elapsed } from "@/app/ui/relative-time";
import { Section } from "@/app/ui/section";
import { TONE_TEXT } from "@/app/ui/tone";
import type { FleetEvent } from "@/server/store/shapes/events";

const MAX_EVENTS = 500;
const SHOWN_AT_FIRST = 10;

export function Timeline({ instanceId }: { instanceId: number }) {
  const log = useEventLog({ instanceId, limit: MAX_EVENTS });
  const [showAll, setShowAll] = useState(false);
  return (
    <Section title="Timeline">
      <QueryState query={log}>
        {(events) => (
          <>
            {events.length === 0 && <p className="text-muted">Its events are past the retention period.</p>}
            <ol>
              {(showAll ? events : events.slice(0, SHOWN_AT_FIRST)).map((event) => (
                <Step
                  key={event.seq}
                  event={event}
                  endedAt={events.findLast(({ type, seq }) => type === "transition" && seq > event.seq)?.at}
                />
              ))}
            </ol>
            {!showAll && events.length > SHOWN_AT_FIRST && (
              <Button size="sm" className="mt-3" onClick={() => setShowAll(true)}>
                Show {events.length - SHOWN_AT_FIRST} earlier
              </Button>
            )}
          </>
        )}
      </QueryState>
    </Section>
  );
}

function Step({ event, endedAt }: { event: FleetEvent; endedAt: string | undefined }) {
  const { label, icon: Icon, tone } = eventLook(event);
  const lasts = event.type === "transition" && event.to !== "killed";
  return (
    <li className="group flex gap-3">
      <div className="flex flex-col items-center">
        <span className={clsx("rounded-full bg-current/10 p-1", TONE_TEXT[tone])}>
          <Icon className="size-3.5" />
        </span>
        <span className="w-px grow bg-line group-last:hidden" />
      </div>
      <div className="min-w-0 grow pt-px pb-3 group-last:pb-0">
        <div className="flex justify-between gap-3">
          <span className="font-medium">{label}</span>
          {lasts && (
            <span className="shrink-0 text-muted">
              {endedAt ? (
                formatDuration((Date.parse(endedAt) - Date.parse(event.at)) / 1000)
              ) : (
                <>
                  <Elapsed since={event.at} /> so far
                </>
              )}
            </span>
          )}
        </div>
        <p className="wrap-anywhere text-xs">{event.reason}</p>
        <p className="text-muted text-xs">
          <time dateTime={event.at}>{formatDateTime(event.at)}</time> · {actorLabel(event.actor)}
        </p>
        {event.type === "note" && event.execId && event.actor === "worker" && (
          <OutputButton instanceId={event.instanceId} execId={event.execId} />
        )}
      </div>
    </li>
  );
}

function OutputButton(props: { instanceId: number; execId: number }) {
  const [open, setOpen] = useState(false);
  if (!useSession().canOperate) return null;
  return (
    <>
      <Button size="sm" className="mt-1.5" onClick={() => setOpen(true)}>
        Show output
      </Button>
      <Dialog size="lg" title={`Command ${props.execId}`} open={open} onClose={() => setOpen(false)} done>
        <ExecResult {...props} />
      </Dialog>
    </>
  );
}
