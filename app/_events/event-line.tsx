import clsx from "clsx";
import {
  Ban,
  Bot,
  Boxes,
  CircleCheck,
  Inbox,
  Info,
  KeyRound,
  ListChecks,
  type LucideIcon,
  Rocket,
  Settings,
  TriangleAlert,
} from "lucide-react";
import Link from "next/link";
import { InstanceLink } from "@/app/_instance/instance-link";
import { stateLook } from "@/app/_instance/state-badge";
import { batchPath } from "@/app/_lib/paths";
import { RelativeTime } from "@/app/ui/relative-time";
import { TONE_TEXT, type Tone } from "@/app/ui/tone";
import { CONDITION_KINDS } from "@/server/store/shapes/condition-kinds";
import { eventLabel } from "@/server/store/shapes/event-labels";
import type { FleetEvent } from "@/server/store/shapes/events";

type Mark = { icon: LucideIcon; tone: Tone };
const mark = (icon: LucideIcon, warn = false): Mark => ({ icon, tone: warn ? "warn" : "neutral" });

function markOf(event: FleetEvent): Mark {
  switch (event.type) {
    case "transition":
      return stateLook(event.to, event.code);
    case "teardown":
      return event.status === "confirmed" ? mark(CircleCheck) : { icon: TriangleAlert, tone: "danger" };
    case "condition":
      if (event.status === "cleared") return { icon: CircleCheck, tone: "ok" };
      return { icon: TriangleAlert, tone: CONDITION_KINDS[event.kind].severity === "critical" ? "danger" : "warn" };
    case "host":
      return mark(Ban, event.action === "banned");
    case "workload":
      return mark(Boxes, event.action === "paused");
    case "rollout":
      return mark(Rocket, event.action === "stopped" || event.action === "waiting");
    case "demand":
      return mark(Inbox, event.action === "unknown");
    case "batch":
      return mark(ListChecks, Boolean(event.failed));
    case "scaler":
      return mark(Bot, event.action === "refused" || event.action === "waiting");
    case "settings":
      return mark(Settings);
    case "token":
      return mark(KeyRound);
    default:
      return mark(Info);
  }
}

export const eventLook = (event: FleetEvent) => ({ ...markOf(event), label: eventLabel(event) });

/** "operator:ada" is shown as "ada". */
export const actorLabel = (actor: string) => actor.replace(/^operator:/, "").replace(/^agent:/, "agent ");

/** An event's heading, which for a batch leads to it. */
export function EventHeading({ event, label }: { event: FleetEvent; label: string }) {
  if (event.type !== "batch") return label;
  return (
    <Link href={batchPath(event.batchId)} prefetch={false} className="link">
      {label}
    </Link>
  );
}

/** One event as an `<li>`. `compact` cuts its reason to a line. */
export function EventLine({ event, compact }: { event: FleetEvent; compact?: boolean }) {
  const { label, icon: Icon, tone } = eventLook(event);
  const instanceId = "instanceId" in event ? event.instanceId : undefined;
  return (
    <li className={clsx("relative flex gap-2.5 px-4", compact ? "py-1.5" : "py-2", instanceId && "hover:bg-subtle/60")}>
      <Icon className={clsx("mt-0.75 size-3.5", TONE_TEXT[tone])} />
      <div className="min-w-0 grow">
        <div className="flex items-baseline gap-1.5">
          {instanceId && <InstanceLink id={instanceId} className="font-medium after:absolute after:inset-0" />}
          <span className={clsx("normal-nums", compact ? "truncate" : "wrap-anywhere", !instanceId && "font-medium")}>
            <EventHeading event={event} label={label} />
          </span>
          <span className="ml-auto flex shrink-0 gap-1 pl-2 text-muted text-xs">
            <span className="max-w-24 truncate">{actorLabel(event.actor)}</span>·
            <RelativeTime at={event.at} className="relative" />
          </span>
        </div>
        <p className={clsx("text-muted text-xs", compact ? "truncate" : "wrap-anywhere")}>{event.reason}</p>
      </div>
    </li>
  );
}
