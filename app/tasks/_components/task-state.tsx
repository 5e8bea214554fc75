import { CircleCheck, CircleDashed, CircleMinus, type LucideIcon, Play, X } from "lucide-react";
import { capitalize } from "@/app/_lib/format";
import type { Outputs } from "@/app/_lib/trpc";
import { Badge } from "@/app/ui/badge";
import type { Tone } from "@/app/ui/tone";

export type Task = Outputs["tasks"]["list"]["tasks"][number];

export const TASK_LOOKS: Record<Task["state"], { tone: Tone; icon: LucideIcon }> = {
  queued: { tone: "neutral", icon: CircleDashed },
  running: { tone: "info", icon: Play },
  succeeded: { tone: "ok", icon: CircleCheck },
  failed: { tone: "danger", icon: X },
  cancelled: { tone: "neutral", icon: CircleMinus },
};

export function TaskBadge({ state, label = capitalize(state) }: { state: Task["state"]; label?: string }) {
  return <Badge {...TASK_LOOKS[state]}>{label}</Badge>;
}
