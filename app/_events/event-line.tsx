import clsx from "clsx";
import {
  Ban,
  Bot,
  Boxes,
  CircleCheck,
  Inbox,
  Info,
  KeyRound,
  type LucideIcon,
  Settings,
  TriangleAlert,
} from "lucide-react";
import { InstanceLink } from "@/app/_instance/instance-link";
import { STATE_LOOKS } from "@/app/_instance/state-badge";
import { capitalize } from "@/app/_lib/format";
import { RelativeTime } from "@/app/ui/relative-time";
import { TONE_TEXT, type Tone } from "@/app/ui/tone";
import { CONDITION_KINDS } from "@/server/store/shapes/condition-kinds";
import type { FleetEvent } from "@/server/store/shapes/events";

const DEMAND_LABELS = {
  configured: "Demand source set",
  work: "Work arrived",
  idle: "Idle",
  unknown: "Demand unknown",
};
const SCALER_LABELS = {
  configured: "Autopilot changed",
  suggested: "Suggested",
  approved: "Approved",
  rejected: "Rejected",
  refused: "Refused",
  waiting: "Autopilot is waiting",
};

type Look = { label: string; icon: LucideIcon; tone: Tone };
const look = (label: string, icon: LucideIcon, warn = false): Look => ({
  label,
  icon,
  tone: warn ? "warn" : "neutral",
});

export function eventLook(event: FleetEvent): Look {
  switch (event.type) {
    case "transition":
      return STATE_LOOKS[event.to];
    case "teardown":
      return event.status === "confirmed"
        ? { label: "Teardown confirmed", icon: CircleCheck, tone: "neutral" }
        : { label: "Teardown reopened", icon: TriangleAlert, tone: "danger" };
    case "condition": {
      const { title, severity } = CONDITION_KINDS[event.kind];
      if (event.status === "cleared") return { label: `Cleared: ${title}`, icon: CircleCheck, tone: "ok" };
      return { label: title, icon: TriangleAlert, tone: severity === "critical" ? "danger" : "warn" };
    }
    case "host":
      return look(`Machine ${event.machineId} ${event.action}`, Ban, event.action === "banned");
    case "workload":
      return look(`Workload ${event.workload} ${event.action}`, Boxes, event.action === "paused");
    case "demand":
      return look(DEMAND_LABELS[event.action], Inbox, event.action === "unknown");
    case "scaler":
      return look(SCALER_LABELS[event.action], Bot, event.action === "refused" || event.action === "waiting");
    case "settings":
      return look("Settings changed", Settings);
    case "token":
      return look("Access", KeyRound);
    default:
      return look(capitalize(event.type.replaceAll("_", " ")), Info);
  }
}

/** "operator:ada" is shown as "ada". */
export const actorLabel = (actor: string) => actor.replace(/^operator:/, "");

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
            {label}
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
