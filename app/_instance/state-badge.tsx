import {
  CircleCheck,
  CircleDashed,
  CloudDownload,
  Gauge,
  Hourglass,
  Loader,
  type LucideIcon,
  Moon,
  Pause,
  Play,
  TriangleAlert,
  X,
} from "lucide-react";
import { Badge } from "@/app/ui/badge";
import type { Tone } from "@/app/ui/tone";
import type { InstanceView } from "@/server/core/fleet/view";
import type { State } from "@/server/store/shapes/states";

type Look = { label: string; meaning: string; tone: Tone; icon: LucideIcon };

export const STATE_LOOKS: Record<State, Look> = {
  requested: {
    label: "Requested",
    meaning: "Waiting for Vast to confirm the rental",
    tone: "neutral",
    icon: CircleDashed,
  },
  loading: { label: "Loading", meaning: "Rented; the worker has not called yet", tone: "info", icon: Loader },
  registered: { label: "Registered", meaning: "Fetching its data", tone: "accent", icon: CloudDownload },
  params_done: { label: "Params done", meaning: "Running the benchmark", tone: "violet", icon: Gauge },
  bench_done: { label: "Bench done", meaning: "Passed; starting the real job", tone: "teal", icon: CircleCheck },
  running: { label: "Running", meaning: "Working", tone: "ok", icon: Play },
  draining: { label: "Draining", meaning: "Finishing its work before it is killed", tone: "warn", icon: Hourglass },
  stopped: { label: "Stopped", meaning: "Not working; its disk still bills", tone: "neutral", icon: Pause },
  killed: { label: "Killed", meaning: "Ended for good", tone: "danger", icon: X },
};

const NOT_WORKING = {
  failing: {
    label: "Failing",
    meaning: "Running, but its job or its health check fails",
    tone: "danger",
    icon: TriangleAlert,
  },
  idle: { label: "Idle", meaning: "Running, but doing no work", tone: "warn", icon: Moon },
  unready: { label: "Not ready", meaning: "Running; its health check has yet to pass", tone: "teal", icon: Loader },
} satisfies Record<string, Look>;

/** A running instance that does no work is not shown in green. */
export function InstanceBadge({ instance: { state, fault, idle, ready } }: { instance: InstanceView }) {
  const trouble = fault ? "failing" : idle ? "idle" : !ready && "unready";
  return <StateBadge state={state} look={state === "running" && trouble ? NOT_WORKING[trouble] : undefined} />;
}

export function StateBadge({ state, look = STATE_LOOKS[state] }: { state: State; look?: Look }) {
  const { label, meaning, tone, icon } = look;
  return (
    <Badge tone={tone} icon={icon} title={meaning} data-state={state}>
      {label}
    </Badge>
  );
}
