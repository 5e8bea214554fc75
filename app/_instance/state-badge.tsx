import {
  CircleCheck,
  CircleDashed,
  CloudDownload,
  Gauge,
  Hourglass,
  Loader,
  type LucideIcon,
  Pause,
  Play,
  X,
} from "lucide-react";
import { Badge } from "@/app/ui/badge";
import type { Tone } from "@/app/ui/tone";
import type { State } from "@/server/store/shapes/states";

export const STATE_LOOKS: Record<State, { label: string; meaning: string; tone: Tone; icon: LucideIcon }> = {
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

export function StateBadge({ state }: { state: State }) {
  const { label, meaning, tone, icon } = STATE_LOOKS[state];
  return (
    <Badge tone={tone} icon={icon} title={meaning} data-state={state}>
      {label}
    </Badge>
  );
}
