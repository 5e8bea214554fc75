import clsx from "clsx";
import { TriangleAlert } from "lucide-react";
import { callsOldAddress, troubleOf } from "@/app/_instance/instance";
import { STATE_LOOKS } from "@/app/_instance/state-badge";
import { formatPercent } from "@/app/_lib/format";
import { useLive } from "@/app/_lib/live";
import type { InstanceView } from "@/server/core/fleet/view";
import { BOOTING_STATES } from "@/server/store/shapes/states";

function noteOf(instance: InstanceView, isAstray: boolean): { text: string; warns?: boolean } | null {
  const { state, teardown, killReason, progress } = instance;
  const trouble = troubleOf(instance);
  if (teardown === "pending") return { text: `Teardown pending · ${trouble ?? killReason}`, warns: true };
  if (trouble) return { text: trouble, warns: true };
  if (killReason) return { text: killReason };
  if (isAstray) return { text: "Calls an old address", warns: true };
  if (state === "running") return null;
  const done = BOOTING_STATES.includes(state) && progress !== null ? ` · ${formatPercent(progress)}` : "";
  return { text: STATE_LOOKS[state].meaning + done };
}

/** One line under the state: what is wrong, why it was killed, or what it is doing. */
export function StateNote({ instance }: { instance: InstanceView }) {
  const note = noteOf(
    instance,
    useLive(({ status }) => callsOldAddress(instance, status?.publicUrl)),
  );
  if (!note) return null;
  return (
    <p
      title={note.text}
      className={clsx("flex min-w-0 items-center gap-1 text-xs", note.warns ? "text-warn" : "text-muted")}
    >
      {note.warns && <TriangleAlert className="size-3" />}
      <span className="truncate">{note.text}</span>
    </p>
  );
}
