import { Rocket } from "lucide-react";
import Link from "next/link";
import { useState } from "react";
import { plural } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import type { Workload } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { Notice } from "@/app/ui/notice";
import { isLeftAlone } from "@/server/core/fleet/outdated";
import { isOpen } from "@/server/store/shapes/rollouts";
import { RolloutDialog } from "./rollout-dialog";
import { RolloutPanel } from "./rollout-panel";
import { useLiveInstancesOf, useRollout } from "./use-rollout";

/** The rollout that is open, or else the instances that need one. */
export function RolloutNotice({ workload }: { workload: Workload }) {
  const { name, revision } = workload;
  const { canOperate } = useSession();
  const rollout = useRollout(name);
  // After a save, the instances can hear of the new revision before `workload` does.
  const outdated = useLiveInstancesOf(name).filter((instance) => instance.outdated && instance.revision !== revision);
  const [chosen, setChosen] = useState<number>();
  const canMove = !outdated.every(isLeftAlone);
  const open = rollout && isOpen(rollout.state) ? rollout : null;
  return (
    <>
      {open && <RolloutPanel workload={workload} rollout={open} />}
      {!open && rollout !== undefined && outdated.length > 0 && (
        <Notice
          tone={canMove ? "warn" : "info"}
          actions={
            canOperate &&
            canMove && (
              <Button size="sm" icon={Rocket} aria-label={`Roll out ${name}`} onClick={() => setChosen(revision)}>
                Roll out
              </Button>
            )
          }
        >
          Revision {revision} has not reached{" "}
          <Link href={`/?${new URLSearchParams({ workload: name, q: "outdated" })}`} prefetch={false} className="link">
            {plural(outdated.length, "outdated instance")}
          </Link>
          .{!canMove && " A rollout leaves pinned and stopped instances alone."}
          {rollout?.fallback &&
            ` Until it passes a rollout, whatever the autopilot rents runs revision ${rollout.fallback}.`}
        </Notice>
      )}
      {chosen && <RolloutDialog workload={workload} revision={chosen} onClose={() => setChosen(undefined)} />}
    </>
  );
}
