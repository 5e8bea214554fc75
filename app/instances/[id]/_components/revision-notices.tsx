import { callsOldAddress } from "@/app/_instance/instance";
import { useLive } from "@/app/_lib/live";
import { revisionsPath } from "@/app/_lib/paths";
import { ButtonLink } from "@/app/ui/button";
import { Notice } from "@/app/ui/notice";
import { isLeftAlone } from "@/server/core/fleet/outdated";
import type { InstanceView } from "@/server/core/fleet/view";
import { whyScriptCannot } from "@/server/store/shapes/abilities";

const TRIALS = {
  replacement: "It takes over from an outdated worker once it has passed.",
  update: "It takes new commands where it is, and gets the old ones back if they fail.",
};

/** Where it lags behind its workload or the manager. */
export function RevisionNotices({ instance }: { instance: InstanceView }) {
  const { workload, revision, outdated, trial, managerUrl } = instance;
  const publicUrl = useLive(({ status }) => status?.publicUrl);
  const history = workload && (
    <ButtonLink size="sm" href={revisionsPath(workload)} prefetch={false}>
      Revisions
    </ButtonLink>
  );
  return (
    <>
      {trial && (
        <Notice title="On trial in a rollout." actions={history}>
          {TRIALS[trial]}
        </Notice>
      )}
      {outdated && !trial && (
        <Notice tone="warn" title="Outdated." actions={history}>
          It runs revision {revision}, which is not the workload's current one.
          {isLeftAlone(instance) && " A rollout leaves it alone while it is pinned or stopped."}
        </Notice>
      )}
      {callsOldAddress(instance, publicUrl) && (
        <Notice tone="warn" title={`It knows the manager only as ${managerUrl}.`}>
          Keep that address answering until it has moved to {publicUrl}. {whyScriptCannot(instance, "move")}
        </Notice>
      )}
    </>
  );
}
