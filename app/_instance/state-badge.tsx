import {
  CircleCheck,
  CircleDashed,
  CircleMinus,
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
import { stateLabel } from "@/server/store/shapes/event-labels";
import type { KillCode } from "@/server/store/shapes/kill-codes";
import type { State } from "@/server/store/shapes/states";

type Look = { label: string; meaning: string; tone: Tone; icon: LucideIcon };

const lookOf = (state: State, meaning: string, tone: Tone, icon: LucideIcon): Look => ({
  label: stateLabel(state),
  meaning,
  tone,
  icon,
});

export const STATE_LOOKS: Record<State, Look> = {
  requested: lookOf("requested", "Waiting for Vast to confirm the rental", "neutral", CircleDashed),
  loading: lookOf("loading", "Rented; the worker has not called yet", "info", Loader),
  registered: lookOf("registered", "Fetching its data", "accent", CloudDownload),
  params_done: lookOf("params_done", "Running the benchmark", "violet", Gauge),
  bench_done: lookOf("bench_done", "Passed; starting the real job", "teal", CircleCheck),
  running: lookOf("running", "Working", "ok", Play),
  draining: lookOf("draining", "Finishing its work before it is killed", "warn", Hourglass),
  stopped: lookOf("stopped", "Not working; its disk still bills", "neutral", Pause),
  killed: lookOf("killed", "Ended for good", "danger", X),
};

/** An end in which nothing was destroyed does not look like a kill. */
export function stateLook(state: State, code?: KillCode | null): Look {
  const label = stateLabel(state, code);
  if (label === STATE_LOOKS[state].label) return STATE_LOOKS[state];
  return { label, meaning: "Ended here, with nothing destroyed", tone: "neutral", icon: CircleMinus };
}

const NOT_WORKING = {
  failing: {
    label: "Failing",
    meaning: "Running, but its job or its health check fails",
    tone: "danger",
    icon: TriangleAlert,
  },
  idle: { label: "Idle", meaning: "Running, but doing no work", tone: "warn", icon: Moon },
  unready: { label: "Not ready", meaning: "Running; its health check has yet to pass", tone: "teal", icon: Loader },
  reboot: { label: "Rebooting", meaning: "Its container restarts, on our order", tone: "info", icon: Loader },
  update: { label: "Updating", meaning: "Finishing its work, to take new commands", tone: "info", icon: Loader },
} satisfies Record<string, Look>;

/** A running instance that does no work is not shown in green. */
export function InstanceBadge({ instance }: { instance: InstanceView }) {
  const { state, killCode, fault, idle, ready, interruption } = instance;
  if (interruption) return <StateBadge state={state} look={NOT_WORKING[interruption]} />;
  const trouble = fault ? "failing" : idle ? "idle" : !ready && "unready";
  return (
    <StateBadge
      state={state}
      look={state === "running" && trouble ? NOT_WORKING[trouble] : stateLook(state, killCode)}
    />
  );
}

export function StateBadge({ state, look = STATE_LOOKS[state] }: { state: State; look?: Look }) {
  const { label, meaning, tone, icon } = look;
  return (
    <Badge tone={tone} icon={icon} title={meaning} data-state={state}>
      {label}
    </Badge>
  );
}
