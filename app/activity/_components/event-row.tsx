import clsx from "clsx";
import { actorLabel, EventHeading, eventLook } from "@/app/_events/event-line";
import { InstanceLink } from "@/app/_instance/instance-link";
import { formatTimeOfDay } from "@/app/_lib/format";
import { TONE_TEXT } from "@/app/ui/tone";
import type { FleetEvent } from "@/server/store/shapes/events";

/** An event in aligned columns, for a wide screen. */
export function EventRow({ event }: { event: FleetEvent }) {
  const { label, icon: Icon, tone } = eventLook(event);
  const instanceId = "instanceId" in event ? event.instanceId : undefined;
  return (
    <li className="wrap-anywhere grid grid-cols-[4rem_3.5rem_minmax(0,1fr)_minmax(0,3fr)_6rem] gap-x-3 px-4 py-1.5 hover:bg-subtle/60">
      <time dateTime={event.at} className="text-muted">
        {formatTimeOfDay(event.at)}
      </time>
      <span>{instanceId && <InstanceLink id={instanceId} />}</span>
      <p className="flex gap-2 font-medium">
        <Icon className={clsx("mt-0.75 size-3.5", TONE_TEXT[tone])} />
        <EventHeading event={event} label={label} />
      </p>
      <p>{event.reason}</p>
      <p className="text-right text-muted">{actorLabel(event.actor)}</p>
    </li>
  );
}
